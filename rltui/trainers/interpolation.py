"""OmegaConf's `${...}` over a flat config. OmegaConf reads the arguments, but is too slow to follow the references."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Literal

from rltui.launchfile.hydra import parse_value
from rltui.launchfile.limits import NESTING, VALUE_CHARACTERS
from rltui.launchfile.yaml.yamlfile import flatten
from rltui.trainers.config import Unknown

Resolvers = Mapping[str, Callable[..., object]]
Fault = tuple[Literal["reference", "resolver", "cycle"], str]
"""Why OmegaConf can't resolve a value either, and the key or the resolver at fault."""
_BUILT_IN_RESOLVER = re.compile(r"oc\.(?:env|select|decode|create|deprecated|dict\.\w+)|now|hydra|python_version")
_PLAIN_REFERENCE = re.compile(r"(?!hydra\b)\.*\w+(?:\.\w+|\[\w+\])*")
_CALL = re.compile(r"\s*([\w.-]+)\s*:(.*)", re.DOTALL)
# The trainers' stock configs hold only these, which Hydra reads as OmegaConf does. So start-up needn't import it.
_PLAIN_ARGUMENT = re.compile(r"""[\w./-]{0,200}|\[\]|\{\}|(["'])[\w./~ -]*\1|\[\w+(?:,\w+)*\]""", re.ASCII)
_KEY = r"[A-Za-z_]\w*(?:\.\w+)+"
_FOLLOWER = re.compile(rf"\$\{{(?:({_KEY})|oc\.select:({_KEY}),[\w./ \[\]-]{{0,200}})\}}", re.ASCII)
LONGEST_DECODED = 2000
_CONTAINERS = (list, dict)
_NUMBERS = frozenset({bool, int, float})
_MISSING = object()
_CYCLE = Unknown("a reference to itself")


class _UnresolvedError(Exception):
    def __init__(self, variables: tuple[str, ...] = (), fault: Fault | None = None) -> None:
        self.variables = variables
        self.fault = fault


def interpolate(
    values: Mapping[str, object], environment: Mapping[str, str] | None = None, resolvers: Resolvers | None = None
) -> dict[str, object]:
    """Resolve references, `oc.select`, `oc.env`, `oc.decode` and the trainer's own resolvers.

    What can't be resolved becomes Unknown. A reference to a section gives that section's leaves.
    """
    resolver = Resolver(values, environment or {}, resolvers)
    resolved = dict(values)
    for key, value in values.items():
        if "${" in value if type(value) is str else value and isinstance(value, _CONTAINERS):
            result = resolver.leaf(key)
            if isinstance(result, dict) and result and isinstance(value, str):
                del resolved[key]
                resolved.update(flatten(result, f"{key}."))
            else:
                resolved[key] = result
    return resolved


@lru_cache(maxsize=4096)
def _segments(text: str) -> tuple[tuple[bool, str], ...]:
    """Runs of plain text, and the insides of the outermost `${...}`, each marked by whether it is one."""
    found: list[tuple[bool, str]] = []
    depth = start = 0
    for match in re.finditer(r"\\\$\{|\$?\{|\}", text):
        if match[0] == "${" and not depth:
            found.append((False, text[start : match.start()].replace("\\${", "${")))
            start, depth = match.end(), 1
        elif depth:
            depth += -1 if match[0] == "}" else 1
            if not depth:
                found.append((True, text[start : match.start()]))
                start = match.end()
    found.append((False, text[start - 2 :] if depth else text[start:].replace("\\${", "${")))
    return tuple(segment for segment in found if segment[1])


@lru_cache(maxsize=4096)
def _followed_key(text: str) -> str | None:
    """The key whose value this takes whenever that key exists, as most of a stock config's interpolations do."""
    match = _FOLLOWER.fullmatch(text)
    return match[1] or match[2] if match else None


@lru_cache(maxsize=4096)
def _call(text: str) -> tuple[str, tuple[str, ...]] | None:
    """A resolver's name and arguments; None for a plain reference."""
    match = _CALL.fullmatch(text)
    return (match[1], _arguments(match[2])) if match else None


def _arguments(text: str) -> tuple[str, ...]:
    found, depth, start = [], 0, 0
    for match in re.finditer(r"""'[^']*'|"[^"]*"|[\[\]{},]""", text):
        depth += (match[0] in "[{") - (match[0] in "]}")
        if match[0] == "," and not depth:
            found.append(text[start : match.start()].strip())
            start = match.end()
    return (*found, text[start:].strip())


@lru_cache(maxsize=16)
def _section_reader(keys: tuple[str, ...]) -> Callable[[str], list[str]]:
    """Lists the keys under a section. Cached, as an edit seldom changes which keys there are."""
    sections: dict[str, list[str]] = {}
    for key in keys:
        sections.setdefault(key.rpartition(".")[0], []).append(key)

    @lru_cache(maxsize=256)
    def under(section: str) -> list[str]:
        inside = f"{section}."
        return [key for name, own in sections.items() if name == section or name.startswith(inside) for key in own]

    return under


@lru_cache(maxsize=1024)
def _decode(text: str) -> object:
    """A resolver's argument, or the text given to `oc.decode`, by OmegaConf's own grammar."""
    if _PLAIN_ARGUMENT.fullmatch(text):
        return parse_value(text)
    if len(text) > LONGEST_DECODED or "${" in text or text.count("[") + text.count("{") > NESTING:
        return Unknown(text)
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    try:
        decoded: Any = OmegaConf.to_container(
            OmegaConf.create({"text": text, "value": "${oc.decode:${text}}"}), resolve=True
        )
    except (OmegaConfBaseException, RecursionError):
        return Unknown(text)
    return decoded["value"]


class Resolver:
    """Resolves one `leaf` at a time, for a caller that needs only a few."""

    def __init__(
        self, values: Mapping[str, object], environment: Mapping[str, str], resolvers: Resolvers | None = None
    ) -> None:
        self.values = values
        self.environment = environment
        self.resolvers = resolvers or {}
        self.done: dict[str, object] = {}
        self.faults: dict[str, Fault] = {}
        self.read_section: Callable[[str], list[str]] | None = None
        self.depth = 0
        self.produced = 0

    def leaf(self, key: str) -> object:
        if key not in self.done:
            value = self.values[key]
            if value is None or isinstance(value, (int, float)):
                return value
            if type(value) is str and (followed := _followed_key(value)) and followed in self.values:
                led = self.values[followed]
                if led is None or type(led) in _NUMBERS:  # As with most references, there is nothing to go wrong.
                    self.done[key] = led
                    return led
            self.done[key] = _CYCLE
            try:
                self.done[key] = self.resolve(value, key)
            except _UnresolvedError as error:
                self.done[key] = Unknown(str(value), error.variables)
                if error.fault:
                    self.faults[key] = error.fault
        return self.done[key]

    def resolve(self, value: object, key: str) -> object:
        if isinstance(value, list):
            return [self.resolve(item, f"{key}.0") for item in value]
        if isinstance(value, dict):
            return {name: self.resolve(item, f"{key}.{name}") for name, item in value.items()}
        if not isinstance(value, str) or "${" not in value:
            return value
        if self.depth > NESTING or self.produced > VALUE_CHARACTERS:
            raise _UnresolvedError
        self.depth += 1
        try:
            if (followed := _followed_key(value)) and followed in self.values:
                result = _referred(self.leaf(followed), followed)
            else:
                parts = [self.expression(text, key) if inside else text for inside, text in _segments(value)]
                result = parts[0] if len(parts) == 1 else "".join(map(str, parts))
        finally:
            self.depth -= 1
        self.produced += len(str(result))
        return result

    def expression(self, text: str, key: str) -> object:
        call = _call(text)
        if call is None:
            reference = str(self.resolve(text, key)).strip()
            return _referred(self.select(reference, key), reference)
        if call[0] not in self.resolvers and not _BUILT_IN_RESOLVER.fullmatch(call[0]):
            raise _UnresolvedError(fault=("resolver", call[0]))
        return _known(self.call(call[0], [self.argument(each, key) for each in call[1]], key))

    def argument(self, text: str, key: str) -> object:
        if "${" not in text:
            return _decode(text)
        return self.resolve(text[1:-1] if text[0] in "'\"" else text, key)

    def call(self, name: str, arguments: list[Any], key: str) -> object:
        first = arguments[0]
        if name == "oc.select":
            value = self.select(str(first), key)
            return [*arguments, None][1] if value is _MISSING else value
        if name == "oc.env":
            if str(first) in self.environment or len(arguments) == 1:
                return self.environment.get(str(first), Unknown("", (str(first),)))
            return None if arguments[1] is None else str(arguments[1])
        if name == "oc.decode":
            return _decode(first) if isinstance(first, str) else first
        try:
            return self.resolvers[name](*arguments)
        except (KeyError, TypeError, ValueError, ArithmeticError):
            return _MISSING

    def select(self, reference: str, key: str) -> object:
        path = reference.strip().replace("[", ".").replace("]", "")
        if dots := len(path) - len(path.lstrip(".")):
            path = ".".join([*key.split(".")[:-dots], path[dots:]])
        if path in self.values:
            return self.leaf(path)
        if leaves := self.leaves_under(path):
            return {each[len(path) + 1 :]: self.leaf(each) for each in leaves}
        parent = path
        while parent := parent.rpartition(".")[0]:
            if parent in self.values:
                return _inside(self.leaf(parent), path[len(parent) + 1 :])
        return _MISSING

    def leaves_under(self, section: str) -> list[str]:
        if self.read_section is None:
            self.read_section = _section_reader(tuple(self.values))
        return self.read_section(section)


def _referred(value: object, reference: str) -> object:
    if value is _CYCLE or (value is _MISSING and _PLAIN_REFERENCE.fullmatch(reference)):
        raise _UnresolvedError(fault=("cycle" if value is _CYCLE else "reference", reference))
    return _known(value)


def _known(value: object) -> object:
    if value is _MISSING or isinstance(value, Unknown):
        raise _UnresolvedError(value.variables if isinstance(value, Unknown) else ())
    return value


def _inside(value: object, path: str) -> object:
    if isinstance(value, dict):
        name, _, rest = path.partition(".")
        found = value.get(name, _MISSING)
        return _inside(found, rest) if rest and found is not _MISSING else flatten(value).get(path, found)
    if isinstance(value, list):
        index, _, rest = path.partition(".")
        if index.isdecimal() and int(index) < len(value):
            return _inside(value[int(index)], rest) if rest else value[int(index)]
    return value if isinstance(value, Unknown) else _MISSING
