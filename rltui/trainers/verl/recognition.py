"""Tells verl's and Search-R1's launches from others."""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING

from rltui.launchfile.launchers import invocation
from rltui.trainers.kit.trainer import Bid

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

_IN_REPOSITORY = re.compile(r"(?:.*/)?((?:verl/(?:trainer|experimental)|recipe)/.*)")
_NOT_RL = re.compile(r"sft_trainer|main_generation|main_eval|model_merger|data_process|/vla/")
_VERL_KEYS = re.compile(
    r"^[+~]*actor_rollout_ref\.|^[\s{]*['\"]?actor_rollout_ref['\"]?\s*:|^(\s*- |defaults:.*)ppo_\w*trainer", re.M
)
_SEARCH_KEYS = re.compile(
    r"^(?:[\w.]+\.|[ \t]*['\"]?)(?:n_agent|max_obs_length|max_start_length|do_search)['\"]?[=:]"
    r"|^retriever\.url=|^max_turns=",
    re.M,
)


def bid(launch: Launch) -> Bid:
    path = program_of(launch) or ""
    if _NOT_RL.search(path):
        return Bid.NONE
    if re.match(r"verl/(trainer|experimental)/|recipe/.*/main_", path):
        return Bid.ENTRY
    return Bid.KEYS if _VERL_KEYS.search(_settings_text(launch)) else Bid.NONE


def search_r1_bid(launch: Launch) -> Bid:
    return Bid.FORK if bid(launch) and _SEARCH_KEYS.search(_settings_text(launch)) else Bid.NONE


def program_of(launch: Launch) -> str | None:
    """Its path: in the repository where it is verl's own or a module, and otherwise as written."""
    path = _started(launch)
    known = _IN_REPOSITORY.fullmatch(path or "")
    return known[1] if known else path


def _started(launch: Launch) -> str | None:
    texts = [word.text for word in launch.words]
    started = invocation(launch.words)
    if started is None:  # Perhaps a Python under another name.
        module = texts[texts.index("-m") + 1] if "-m" in texts[:-1] else None
        return (
            f"{module.replace('.', '/')}.py" if module else next((text for text in texts[:1] if "=" not in text), None)
        )
    return f"{started.target.replace('.', '/')}.py" if started.is_module else posixpath.normpath(started.target)


def _settings_text(launch: Launch) -> str:
    if launch.kind == "yaml":
        return launch.files.get(launch.path, "")
    return "\n".join(word.text for word in launch.words)
