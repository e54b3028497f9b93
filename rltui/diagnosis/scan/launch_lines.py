"""Recovers the command, the config and library versions from the lines of a log that state them."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from rltui.diagnosis.snapshot import Recovered
from rltui.logs import syntax
from rltui.logs.line import as_shown
from rltui.logs.merged import MergedLog
from rltui.logs.prefilter import Trigger

MAX_STATEMENT_BYTES = 1 << 18

_TRACE = re.compile(r"\+{1,9} (?!echo |export |\w+=\S*$|\[|cd |source |cat |cp |mkdir |tee |pkill )(?P<command>\S.*)")
_TRACE_GOES_ON = re.compile(r"'?(?:--|[+~]*[\w.]+=)")
_OVERRIDES = re.compile(rf"(?:{syntax.HYDRA_FAILED}|^Overrides): (?P<list>\[.*)")
_CONFIG = re.compile(r"\{'(?:actor_rollout_ref|checkpointing)': ")
_VERSIONS = {
    "nccl": ("NCCL version ", r"NCCL version (\d[\d.]*\d)"),
    "vllm": ("LLM engine (v", r"LLM engine \(v(\d[^)\s]*)\)"),
    "transformers": ('"transformers_version": ', r'"transformers_version": "(\d[^"]*)"'),
    "deepspeed": ("DeepSpeed info: version=", r"DeepSpeed info: version=(\d[^,\s]*)"),
    "wandb": ("with wandb version ", r"with wandb version (\d\S*)"),
}
TRIGGERS = (
    Trigger(
        b"+ ", rb"\+ (?:\S{0,30}/)?(?:python|torchrun|accelerate |deepspeed |colossalai |uv run|ray job |trl |srun )"
    ),
    Trigger(b"with overrides: ["),
    Trigger(b"Overrides: ["),
    Trigger(b"{'actor_rollout_ref': "),
    Trigger(b"{'checkpointing': "),
    *(Trigger(literal.encode()) for literal, _ in _VERSIONS.values()),
)


class LaunchLines:
    """Notes where the statements are during the scan, and reads the last of each kind when asked."""

    def __init__(self, launch_signs: Sequence[str]) -> None:
        self._launch_signs = launch_signs
        self._positions: dict[str, int] = {}
        self._versions: dict[str, str] = {}
        self._read_at: tuple[object, ...] = ()
        self._recovered = Recovered()

    def note(self, data: bytes, position: int) -> bool:
        """Whether the line launches a trainer."""
        text = as_shown(data).text
        if trace := _TRACE.match(text):
            launches = any(sign in trace["command"] for sign in self._launch_signs)
            if launches:
                self._positions = {"command": position}
            return launches
        if _OVERRIDES.search(text):
            self._positions["overrides"] = position
        elif _CONFIG.match(text):
            self._positions["config"] = position
        for name, (literal, pattern) in _VERSIONS.items():
            if literal in text and (version := re.search(pattern, text)):
                self._versions[name] = version[1]
        return False

    def recovered(self, log: MergedLog) -> Recovered:
        # A statement near the end may still be growing.
        state = (
            *self._positions.items(),
            min(log.size, max(self._positions.values(), default=0) + MAX_STATEMENT_BYTES),
        )
        if state != self._read_at:
            lines = {kind: _writer_lines(log.read(at, MAX_STATEMENT_BYTES)) for kind, at in self._positions.items()}
            self._recovered = Recovered(
                _command(lines["command"]) if "command" in lines else None,
                _overrides(lines["overrides"]) if "overrides" in lines else (),
                _printed_config(lines["config"]) if "config" in lines else {},
            )
            self._read_at = state
        return replace(self._recovered, versions=dict(self._versions))


def _writer_lines(data: bytes) -> Iterator[str]:
    """The lines of whoever wrote the first."""
    lines = map(as_shown, data.split(b"\n"))
    first = next(lines)
    yield first.text
    yield from (line.text for line in lines if line.process == first.process)


def _command(lines: Iterator[str]) -> str:
    return " ".join([next(lines).lstrip("+ "), *takewhile(_TRACE_GOES_ON.match, lines)])


def _overrides(lines: Iterator[str]) -> tuple[str, ...]:
    text = next(lines).partition(": [")[2].rstrip()
    while not text.endswith("]") and (line := next(lines, "")):
        text += line.rstrip()
    value = _literal(f"[{text}")
    return tuple(map(str, value)) if isinstance(value, list) else ()


def _printed_config(lines: Iterator[str]) -> dict[str, object]:
    parts: list[str] = []
    depth = 0
    for line in lines:
        if parts and not line.startswith(" "):
            continue
        parts.append(line)
        depth += line.count("{") - line.count("}")
        if depth <= 0:
            break
    value = _literal("\n".join(parts))
    return dict(_leaves(value, "")) if isinstance(value, dict) else {}


def _literal(text: str) -> object:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def _leaves(tree: Mapping[object, object], prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
