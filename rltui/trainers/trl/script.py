"""The settings that a training script fixes in its own code, and edits to them."""

from __future__ import annotations

import ast
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from rltui.findings import InputError
from rltui.trainers.argparse_source import parse_python
from rltui.trainers.config import Unknown
from rltui.trainers.kit.schemas.dataclasses import NOT_CONSTANT, last_name, literal
from rltui.trainers.trl.habits import calls_in, keywords_of

_CONFIG = re.compile(r"(GRPO|RLOO|PPO)Config")
_TRAINER = re.compile(r"\w*(GRPO|RLOO|PPO)\w*Trainer")
_LORA_KEYS = {"r": "lora_r", "target_modules": "lora_target_modules"}


@dataclass(frozen=True)
class Setting:
    value: object
    node: ast.expr
    """What an edit replaces: the constant itself, also where a name stands for it."""
    keyword: ast.keyword | None = None
    follows: str | None = None
    """The script's own argument that supplies it, as in `num_generations=args.group`."""


@dataclass(frozen=True)
class Script:
    module: ast.Module
    algorithm: str | None = None
    trainer_class: str | None = None
    config_call: ast.Call | None = None
    """The one `GRPOConfig(...)`, when the script makes its config itself."""
    opaque: bool = False
    """Whether it makes its config in a way that can't be followed."""
    settings: Mapping[str, Setting] = field(default_factory=dict)
    constants: Mapping[str, ast.expr] = field(default_factory=dict)


@lru_cache(maxsize=8)
def read_script(text: str) -> Script | None:
    module = parse_python(text)
    try:
        return None if module is None else _read(module)
    except RecursionError:
        return None


def _read(module: ast.Module) -> Script:
    calls = calls_in(module)
    constants = _bound_once(module)
    configs = [call for call in calls if _CONFIG.fullmatch(last_name(call.func))]
    trainers = [call for call in calls if _TRAINER.fullmatch(last_name(call.func))]
    names = (last_name(node) for node in ast.walk(module) if isinstance(node, ast.Name | ast.Attribute))
    named = next(filter(None, (_CONFIG.fullmatch(name) or _TRAINER.fullmatch(name) for name in names)), None)
    settings = dict(_model_and_lora(calls, trainers, constants))
    if len(configs) == 1:
        for keyword in configs[0].keywords:
            if keyword.arg:
                settings[keyword.arg] = _setting(keyword.value, constants, keyword)
    holders = {ast.unparse(node) for call in trainers if (node := keywords_of(call).get("args"))}
    settings.update(_assignments(module, holders or {"training_args"}, constants, certain=True))
    return Script(
        module,
        algorithm=named[1].lower() if named else None,
        trainer_class=ast.unparse(trainers[0].func) if trainers else None,
        config_call=configs[0] if len(configs) == 1 else None,
        opaque=len(configs) > 1 or any(None in keywords_of(call) for call in configs),
        settings=settings,
        constants=constants,
    )


def _bound_once(module: ast.Module) -> dict[str, ast.expr]:
    nodes = list(ast.walk(module))
    bindings = Counter(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    bindings.update(node.arg for node in nodes if isinstance(node, ast.arg))
    assigned = ((node.targets[0], node.value) for node in nodes if isinstance(node, ast.Assign))
    return {name.id: value for name, value in assigned if isinstance(name, ast.Name) and bindings[name.id] == 1}


def _setting(node: ast.expr, constants: Mapping[str, ast.expr], keyword: ast.keyword | None = None) -> Setting:
    node = constants.get(node.id, node) if isinstance(node, ast.Name) else node
    if (value := literal(node)) is not NOT_CONSTANT:
        return Setting(value, node, keyword)
    follows = node.attr if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) else None
    return Setting(Unknown(ast.unparse(node)[:80]), node, keyword, follows)


def _model_and_lora(
    calls: list[ast.Call], trainers: list[ast.Call], constants: Mapping[str, ast.expr]
) -> Iterator[tuple[str, Setting]]:
    for call in trainers[:1]:
        model = keywords_of(call).get("model", call.args[0] if call.args else None)
        made = constants.get(model.id, model) if isinstance(model, ast.Name) else model
        if isinstance(made, ast.Call) and last_name(made.func) == "from_pretrained" and made.args:
            made = made.args[0]
        if made and (isinstance((setting := _setting(made, constants)).value, str) or setting.follows):
            yield "model_name_or_path", setting
    for call in calls:
        if last_name(call.func) == "LoraConfig":
            for keyword in call.keywords:
                if keyword.arg in _LORA_KEYS:
                    yield _LORA_KEYS[keyword.arg], _setting(keyword.value, constants, keyword)


def _assignments(
    node: ast.AST, holders: set[str], constants: Mapping[str, ast.expr], certain: bool
) -> Iterator[tuple[str, Setting]]:
    """`training_args.key = value`. One under a condition leaves the value unknown."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Assign) and isinstance(target := child.targets[0], ast.Attribute):
            if ast.unparse(target.value) in holders and not target.attr.endswith("_kwargs"):
                maybe = Setting(Unknown(f"the script may set it to {ast.unparse(child.value)[:60]}"), child.value)
                yield target.attr, _setting(child.value, constants) if certain else maybe
        elif isinstance(child, ast.stmt):
            always = isinstance(child, ast.FunctionDef | ast.With) or (
                isinstance(child, ast.If) and "__main__" in ast.unparse(child.test)
            )
            yield from _assignments(child, holders, constants, certain and always)


def with_setting(text: str, script: Script, key: str, value: object) -> str:
    """Change the constant, or add a keyword to the config's call."""
    if key in script.settings:
        start, end = span(text, script.settings[key].node)
        return text[:start] + _python(value) + text[end:]
    call = script.config_call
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


def without_setting(text: str, script: Script, key: str) -> str:
    keyword = script.settings[key].keyword
    if keyword is None:
        raise InputError(
            f"The script's own code sets {key}, on line {script.settings[key].node.lineno}. Edit it there."
        )
    start, end = span(text, keyword)
    return text[:start] + re.sub(r"^\s*,\s*", "", text[end:], count=1)


def span(text: str, node: ast.expr | ast.keyword) -> tuple[int, int]:
    # ast counts columns in UTF-8 bytes, from after any byte order mark.
    mark = int(text.startswith("\ufeff"))
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|$)", text[mark:])

    def offset(line: int, column: int) -> int:
        return mark + sum(map(len, lines[: line - 1])) + len(lines[line - 1].encode()[:column].decode())

    return offset(node.lineno, node.col_offset), offset(node.end_lineno or node.lineno, node.end_col_offset or 0)


def _python(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
