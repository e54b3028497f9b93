"""What a training script does with the settings it is given, told from its syntax tree."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rltui.trainers.kit.layers.python_call import PythonFile, keywords_of
from rltui.trainers.kit.schemas.dataclasses import last_name, literal

_PARSERS = ("TrlParser", "HfArgumentParser", "H4ArgumentParser")
_DTYPE_KEYS = ("torch_dtype", "dtype")
_RESHAPERS = {"map", "rename_column", "rename_columns", "with_transform", "set_transform", "add_column", "filter"}


@dataclass(frozen=True)
class ScriptTraits:
    """The defaults are what is assumed of a script that can't be read."""

    parsed: Sequence[str] = ()
    """The dataclasses that its parser fills."""
    unknown_keys: Literal["parser-decides", "yaml-ignored", "ignored"] = "ignored"
    dtype: str | None = "setting"
    """The dtype that it loads the model in: `setting` for the one configured, a constant, or None for no choice."""
    attention: str | None = "setting"
    loads_model: bool = False
    """Whether it makes the model itself, rather than giving the trainer its name."""
    cache_on: bool | None = None
    """Whether the model keeps its KV cache on when gradient checkpointing is off."""
    lora: Literal["setting", "always", "never"] = "setting"
    resumes: Literal["automatically", "when-told", "never"] = "when-told"
    dataset: str | None = None
    """`as-is` when `dataset_name` goes straight to the trainer, `own` when the script reshapes it first."""


def read_script_traits(file: PythonFile) -> ScriptTraits:
    module, calls = file.module, file.calls
    called = {last_name(call.func) for call in calls}
    attributes = {node.attr for node in ast.walk(module) if isinstance(node, ast.Attribute)}
    loaders = [call for call in calls if _loads_policy(call)]
    delegates = any(map(_hands_over_model_settings, calls))
    options = _model_options(module, calls, loaders)
    told = any("resume_from_checkpoint" in ast.unparse(call) for call in calls if last_name(call.func) == "train")
    finds_checkpoint = "get_last_checkpoint" in called or any(
        ast.unparse(keyword) == "resume_from_checkpoint=True" for call in calls for keyword in call.keywords
    )
    return ScriptTraits(
        parsed=_parsed_classes(module, calls),
        unknown_keys=_unknown_keys(calls),
        dtype=_choice(options, _DTYPE_KEYS, delegates),
        attention=_choice(options, ("attn_implementation",), delegates),
        loads_model=bool(loaders) or delegates,
        cache_on=_cache_on(options, bool(loaders) or delegates, attributes),
        lora=_lora(calls, called, attributes),
        resumes="never" if not told else "automatically" if finds_checkpoint else "when-told",
        dataset=_dataset(calls, called),
    )


def _parsed_classes(module: ast.Module, calls: list[ast.Call]) -> list[str]:
    parser = next((call for call in calls if last_name(call.func) in _PARSERS), None)
    if parser is None:
        return []
    given = parser.args[0] if parser.args else keywords_of(parser).get("dataclass_types")
    for node in ast.walk(module):
        if isinstance(node, ast.Assign) and given and ast.unparse(node.targets[0]) == ast.unparse(given):
            given = node.value
    classes = given.elts if isinstance(given, ast.Tuple | ast.List) else [given] if given else []
    return [ast.unparse(node) for node in classes]


def _unknown_keys(calls: list[ast.Call]) -> Literal["parser-decides", "yaml-ignored", "ignored"]:
    for call in calls:
        if last_name(call.func) in ("parse_args_and_config", "parse_args_into_dataclasses", "parse_args"):
            options = {name: literal(node) for name, node in keywords_of(call).items()}
            if call.args or options.get("return_remaining_strings", False) is not False:
                return "ignored"
            return "parser-decides" if options.get("fail_with_unknown_args", True) is True else "yaml-ignored"
    return "ignored"


def _loads_policy(call: ast.Call) -> bool:
    if not (isinstance(call.func, ast.Attribute) and call.func.attr == "from_pretrained"):
        return False
    return last_name(call.func.value).endswith(("CausalLM", "ConditionalGeneration", "ToText", "LanguageModel"))


def _hands_over_model_settings(call: ast.Call) -> bool:
    """As in open-r1's `get_model(model_args, training_args)`."""
    name = last_name(call.func)
    given = {last_name(node) for node in call.args}
    return "model" in name and bool(given & {"model_args", "model_config"})


def _model_options(module: ast.Module, calls: list[ast.Call], loaders: list[ast.Call]) -> dict[object, ast.expr]:
    """The keywords that reach `from_pretrained`, directly or through a dict."""
    options: dict[object, ast.expr] = {}
    if not loaders or any(None in keywords_of(call) for call in loaders):
        for node in ast.walk(module):
            if isinstance(node, ast.Dict):
                options |= {str(literal(key)): value for key, value in zip(node.keys, node.values, strict=True)}
        for call in calls:
            if last_name(call.func) == "dict":
                options.update(keywords_of(call).items())
    for call in loaders:
        options.update(keywords_of(call).items())
    return options


def _choice(options: dict[object, ast.expr], keys: tuple[str, ...], delegates: bool) -> str | None:
    node = next((options[key] for key in keys if key in options), None)
    if node is None:
        return "setting" if delegates else None
    if isinstance(node, ast.Attribute) and last_name(node.value) == "torch":
        return node.attr
    value = literal(node)
    return value if isinstance(value, str | None) else "setting"


def _cache_on(options: dict[object, ast.expr], loads_model: bool, attributes: set[str]) -> bool | None:
    if "use_cache" in options:
        node = options["use_cache"]
        value = literal(node.orelse if isinstance(node, ast.IfExp) else node)
        return value if isinstance(value, bool) else None
    # A script that touches `config.use_cache` may do so before or after training.
    return None if loads_model and "use_cache" in attributes else loads_model


def _lora(calls: list[ast.Call], called: set[str], attributes: set[str]) -> Literal["setting", "always", "never"]:
    if "get_peft_config" in called or "use_peft" in attributes:
        return "setting"
    passed = any(
        literal(keywords_of(call)["peft_config"]) is not None for call in calls if "peft_config" in keywords_of(call)
    )
    return "always" if passed or "get_peft_model" in called else "never"


def _dataset(calls: list[ast.Call], called: set[str]) -> str | None:
    for call in calls:
        given = [*call.args[:1], keywords_of(call).get("data_files")]
        if last_name(call.func) == "load_dataset" and any(node and last_name(node) == "dataset_name" for node in given):
            return "own" if called & _RESHAPERS else "as-is"
    return None
