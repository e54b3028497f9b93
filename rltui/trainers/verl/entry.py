"""Which program a launch starts, and which config it asks Hydra for."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rltui.launchfile.launchers import invocation

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

STOCK_FOLDER = "verl/trainer/config"
STOCK_PROGRAM = "verl/trainer/main_ppo.py"

_IN_REPOSITORY = re.compile(r"(?:.*/)?((?:verl/(?:trainer|experimental)|recipe)/.*)")
_NOT_RL = re.compile(r"sft_trainer|main_generation|main_eval|model_merger|data_process|/vla/")
_STOCK_LOOP = re.compile(r"(?:.*/)?main_(?:ppo|grpo|dapo|entropy)\w*\.py")
_OWN_LOOP = re.compile(r"off_policy|async|transfer_queue")
_VERL_KEYS = re.compile(
    r"^[+~]*actor_rollout_ref\.|^[\s{]*['\"]?actor_rollout_ref['\"]?\s*:|^(\s*- |defaults:.*)ppo_\w*trainer", re.M
)
_SEARCH_KEYS = re.compile(
    r"^(?:[\w.]+\.|[ \t]*['\"]?)(?:n_agent|max_obs_length|max_start_length|do_search)['\"]?[=:]"
    r"|^retriever\.url=|^max_turns=",
    re.M,
)


@dataclass(frozen=True)
class Entry:
    """The Python file that starts training, and the config that its `hydra.main` names."""

    path: str
    """Relative to the repository where it is verl's own or a module; otherwise as written."""
    config_path: str = "config"
    config_name: str = "ppo_trainer"

    @property
    def has_stock_loop(self) -> bool:
        return bool(_STOCK_LOOP.fullmatch(self.path)) and not _OWN_LOOP.search(self.path)

    def as_declared_in(self, source: str) -> Entry:
        call = re.search(r"^@hydra\.main\((.*?)\)\s*^def", source, re.M | re.S)
        named = dict(re.findall(r"(config_path|config_name)\s*=\s*['\"]([^'\"]*)", call[1])) if call else {}
        return Entry(self.path, named.get("config_path", self.config_path), named.get("config_name", self.config_name))


def _program_of(launch: Launch) -> str | None:
    texts = [word.text for word in launch.words]
    started = invocation(launch.words)
    if started is None:  # Perhaps a Python under another name.
        module = texts[texts.index("-m") + 1] if "-m" in texts[:-1] else None
        return (
            f"{module.replace('.', '/')}.py" if module else next((text for text in texts[:1] if "=" not in text), None)
        )
    return f"{started.target.replace('.', '/')}.py" if started.is_module else posixpath.normpath(started.target)


def entry_of(launch: Launch) -> Entry:
    """verl's own `main_ppo` when the launch names no program."""
    path = _program_of(launch) or STOCK_PROGRAM
    if known := _IN_REPOSITORY.fullmatch(path):
        path = known[1]
    recipe = re.fullmatch(r"recipe/.*/main_(?!ppo)(\w+)\.py", path)
    return Entry(path, config_name=f"{recipe[1]}_trainer") if recipe else Entry(path)


def starts_verl(launch: Launch) -> bool:
    if _program_of(launch):
        path = entry_of(launch).path
        if _NOT_RL.search(path):
            return False
        if re.match(r"verl/(trainer|experimental)/|recipe/.*/main_", path):
            return True
    return bool(_VERL_KEYS.search(_settings_text(launch)))


def starts_search_r1(launch: Launch) -> bool:
    return starts_verl(launch) and bool(_SEARCH_KEYS.search(_settings_text(launch)))


def _settings_text(launch: Launch) -> str:
    if launch.kind == "yaml":
        return launch.files.get(launch.path, "")
    return "\n".join(word.text for word in launch.words)
