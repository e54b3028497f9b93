"""The keys that NeMo-RL's config classes declare, read as text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

_MODULES = [
    "algorithms/grpo",
    "algorithms/ppo",
    "algorithms/loss_functions",
    "algorithms/loss/loss_functions",
    "algorithms/reward_functions",
    "algorithms/advantage_estimator",
    "models/policy/__init__",
    "models/value/config",
    "models/generation/interfaces",
    "models/generation/vllm",
    "models/generation/vllm/config",
    "models/generation/sglang/config",
    "models/generation/megatron/config",
    "data/__init__",
    "utils/logger",
    "utils/checkpoint",
    "distributed/virtual_cluster",
]
_CLASS = re.compile(r"^class (\w+)\(([^)]*)\):\n((?:(?:[ \t].*)?\n)*)", re.MULTILINE)
_DOCSTRING = re.compile(r'""".*?"""', re.DOTALL)
_FIELD = re.compile(r"^    (\w+): ([^=#\n]*(?:\n {8}[^=#\n]*)*)", re.MULTILINE)
_SCALAR = re.compile(r"(?:NotRequired\[|Optional\[)*(int|float|bool)(?: \| None)?\]*\s*")
_ROOT = "MasterConfig"
_DEEPEST = 6


@dataclass
class _Class:
    bases: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)


def declared_keys(read: Callable[[str], str | None]) -> dict[str, str]:
    """Each leaf by dotted key, with its type where that is `int`, `float` or `bool`."""
    classes: dict[str, _Class] = {}
    for module in _MODULES:
        for name, bases, body in _CLASS.findall(read(f"nemo_rl/{module}.py") or ""):
            declared = classes.setdefault(name, _Class())
            declared.bases += re.findall(r"\w+", bases)
            declared.fields |= dict(_FIELD.findall(_DOCSTRING.sub("", body)))
    return dict(_leaves(classes, _ROOT, ())) if _ROOT in classes else {}


def without_stale(keys: Mapping[str, str]) -> dict[str, str]:
    """Once datasets had sections of their own, old recipes and classes kept keys that nothing reads."""
    stale = ("data.dataset_name", "data.prompt_file", "data.system_prompt_file") * ("data.train.dataset_name" in keys)
    return {key: kind for key, kind in keys.items() if key not in stale}


def _leaves(classes: dict[str, _Class], name: str, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """A field may hold any subclass of its type, as `generation` holds a VllmConfig."""
    family = [name, *classes[name].bases, *(other for other, each in classes.items() if name in each.bases)]
    for member in filter(classes.__contains__, family):
        for key, annotation in classes[member].fields.items():
            inner = [word for word in re.findall(r"\w+", annotation) if word in classes]
            if inner and len(path) < _DEEPEST:
                for word in inner:
                    yield from _leaves(classes, word, (*path, key))
            else:
                scalar = _SCALAR.fullmatch(annotation)
                yield ".".join((*path, key)), scalar[1] if scalar else ""
