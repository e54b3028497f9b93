"""Settings written in a Python script: the keywords of the call that makes its config, and assignments to it.

The script is parsed, never run.
"""

from __future__ import annotations

import ast
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from rltui.findings import InputError
from rltui.trainers.config import Config, Origin, Unknown
from rltui.trainers.kit.layer import Layer, with_setting
from rltui.trainers.kit.schemas.dataclasses import NOT_CONSTANT, last_name, literal

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch


@dataclass(frozen=True)
class Setting:
    value: object
    node: ast.expr
    """What an edit replaces: the constant itself, also where a name stands for it."""
    keyword: ast.keyword | None = None
    follows: str | None = None
    """The script's own argument that supplies it, as in `num_generations=args.group`."""


@dataclass(frozen=True)
class WrittenConfig:
    settings: Mapping[str, Setting]
    call: ast.Call | None
    """The one call that makes the config, if the script makes it itself."""
    opaque: bool
    """Whether it is made in a way that can't be followed: from a dict, or in several places."""

    @property
    def is_made_here(self) -> bool:
        return self.call is not None or self.opaque


@dataclass(frozen=True)
class PythonFile:
    """Any method may raise RecursionError on a very deep expression."""

    module: ast.Module

    @cached_property
    def calls(self) -> list[ast.Call]:
        return [node for node in ast.walk(self.module) if isinstance(node, ast.Call)]

    @cached_property
    def constants(self) -> dict[str, ast.expr]:
        """What each name that is bound only once stands for."""
        nodes = list(ast.walk(self.module))
        stored = (node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
        bindings = Counter([*stored, *(node.arg for node in nodes if isinstance(node, ast.arg))])
        assigned = ((node.targets[0], node.value) for node in nodes if isinstance(node, ast.Assign))
        return {name.id: value for name, value in assigned if isinstance(name, ast.Name) and bindings[name.id] == 1}

    def calls_to(self, pattern: str) -> list[ast.Call]:
        """Those whose last name matches a regular expression."""
        return [call for call in self.calls if re.fullmatch(pattern, last_name(call.func))]

    def resolved(self, node: ast.expr) -> ast.expr:
        return self.constants.get(node.id, node) if isinstance(node, ast.Name) else node

    def setting(self, node: ast.expr, keyword: ast.keyword | None = None) -> Setting:
        node = self.resolved(node)
        if (value := literal(node)) is not NOT_CONSTANT:
            return Setting(value, node, keyword)
        follows = node.attr if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) else None
        return Setting(Unknown(ast.unparse(node)[:80]), node, keyword, follows)

    def keywords(self, call: ast.Call) -> dict[str, Setting]:
        return {keyword.arg: self.setting(keyword.value, keyword) for keyword in call.keywords if keyword.arg}

    def config(self, pattern: str, holders: Collection[str], elsewhere: Mapping[str, Setting]) -> WrittenConfig:
        """`pattern` matches the config's class and `holders` are the variables that hold it.

        `elsewhere` has the settings that the trainer has found in other calls.
        """
        calls = self.calls_to(pattern)
        call = calls[0] if len(calls) == 1 else None
        assigned = dict(self._assignments(self.module, holders, certain=True))
        opaque = len(calls) > 1 or any(None in keywords_of(each) for each in calls)
        return WrittenConfig({**elsewhere, **(self.keywords(call) if call else {}), **assigned}, call, opaque)

    def _assignments(self, node: ast.AST, holders: Collection[str], certain: bool) -> Iterator[tuple[str, Setting]]:
        """`config.key = value`. One under a condition leaves the value unknown."""
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.Assign) and isinstance(target := child.targets[0], ast.Attribute):
                if ast.unparse(target.value) in holders and not target.attr.endswith("_kwargs"):
                    maybe = Setting(Unknown(f"the script may set it to {ast.unparse(child.value)[:60]}"), child.value)
                    yield target.attr, self.setting(child.value) if certain else maybe
            elif isinstance(child, ast.stmt):
                always = isinstance(child, ast.FunctionDef | ast.With) or (
                    isinstance(child, ast.If) and "__main__" in ast.unparse(child.test)
                )
                yield from self._assignments(child, holders, certain and always)


@dataclass(frozen=True)
class PythonCall(Layer):
    """It lies over the script's arguments. A setting that follows one is read and edited there."""

    launch: Launch
    path: str
    written: WrittenConfig
    class_defaults: Mapping[str, object] = field(default_factory=dict)
    """Of the config's class. Where the script makes the config, no argument reaches these keys by itself."""
    arguments: Layer | None = None
    argument_keys: Collection[str] = ()

    def over(self, below: Config) -> Config:
        own = self._own_defaults
        values = {**below.values, **own}
        origins = {key: origin for key, origin in below.origins.items() if key not in own}
        for key, setting in self.written.settings.items():
            here = Origin(self.path, setting.node.lineno)
            if argument := self._argument_for(key):
                values[key] = below.values.get(argument)
                if argument in below.origins or own:
                    origins[key] = below.origins.get(argument, here)
            else:
                values[key], origins[key] = setting.value, here
        return Config(values, origins)

    def change(self, key: str, value: object) -> Launch | None:
        if self.arguments and (argument := self._argument_for(key)):
            return with_setting([self.arguments], argument, value)
        if key not in self.written.settings and key not in self._own_defaults:
            return None
        return self.launch.with_text(self.path, _with_keyword(self.launch.files[self.path], self.written, key, value))

    def remove(self, key: str) -> Launch | None:
        if key not in self.written.settings or key in self.argument_keys:
            return None
        setting, text = self.written.settings[key], self.launch.files[self.path]
        if setting.keyword is None:
            raise InputError(f"The script's own code sets {key}, on line {setting.node.lineno}. Edit it there.")
        start, end = span(text, setting.keyword)
        return self.launch.with_text(self.path, text[:start] + re.sub(r"^\s*,\s*", "", text[end:], count=1))

    @property
    def _own_defaults(self) -> Mapping[str, object]:
        return self.class_defaults if self.written.is_made_here else {}

    def _argument_for(self, key: str) -> str | None:
        setting = self.written.settings.get(key)
        return setting.follows if setting and setting.follows in self.argument_keys else None


def keywords_of(call: ast.Call) -> dict[str | None, ast.expr]:
    """`**more` is under None."""
    return {keyword.arg: keyword.value for keyword in call.keywords}


def span(text: str, node: ast.expr | ast.keyword) -> tuple[int, int]:
    # ast counts columns in UTF-8 bytes, from after any byte order mark.
    mark = int(text.startswith("\ufeff"))
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|$)", text[mark:])

    def offset(line: int, column: int) -> int:
        return mark + sum(map(len, lines[: line - 1])) + len(lines[line - 1].encode()[:column].decode())

    return offset(node.lineno, node.col_offset), offset(node.end_lineno or node.lineno, node.end_col_offset or 0)


def _with_keyword(text: str, written: WrittenConfig, key: str, value: object) -> str:
    """Change the constant, or add a keyword to the config's call."""
    if key in written.settings:
        start, end = span(text, written.settings[key].node)
        return text[:start] + _python(value) + text[end:]
    call = written.call
    if call is None:
        raise InputError(f"The script makes its config in its own way. Set {key} there.")
    if not (call.args or call.keywords):
        end = span(text, call)[1] - 1
        return f"{text[:end]}{key}={_python(value)}{text[end:]}"
    if not call.keywords:
        end = span(text, call.args[-1])[1]
        return f"{text[:end]}, {key}={_python(value)}{text[end:]}"
    start = span(text, call.keywords[0])[0]
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    gap = ("\r\n" if "\r\n" in text else "\n") + indent if indent.isspace() else " "
    return f"{text[:start]}{key}={_python(value)},{gap}{text[start:]}"


def _python(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
