"""What a user's own training script says: its algorithm, its trainer and the settings that it writes."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from rltui.trainers.kit.layers.python_call import PythonFile, Setting, WrittenConfig, keywords_of
from rltui.trainers.kit.schemas.dataclasses import last_name
from rltui.trainers.kit.schemas.python_source import parse_python

_CONFIG = r"(GRPO|RLOO|PPO)Config"
_TRAINER = r"\w*(GRPO|RLOO|PPO)\w*Trainer"
_LORA_KEYS = {"r": "lora_r", "target_modules": "lora_target_modules"}


@dataclass(frozen=True)
class PythonScript:
    file: PythonFile
    config: WrittenConfig
    algorithm: str | None
    trainer_class: str | None


@lru_cache(maxsize=8)
def read_script(text: str) -> PythonScript | None:
    """Cached, since most edits leave the script as it was."""
    module = parse_python(text)
    try:
        return None if module is None else _read(PythonFile(module))
    except RecursionError:
        return None


def _read(file: PythonFile) -> PythonScript:
    trainers = file.calls_to(_TRAINER)
    names = (last_name(node) for node in ast.walk(file.module) if isinstance(node, ast.Name | ast.Attribute))
    named = next(filter(None, (re.fullmatch(_CONFIG, name) or re.fullmatch(_TRAINER, name) for name in names)), None)
    holders = {ast.unparse(node) for call in trainers if (node := keywords_of(call).get("args"))}
    return PythonScript(
        file,
        file.config(_CONFIG, holders or {"training_args"}, dict(_model_and_lora(file, trainers))),
        algorithm=named[1].lower() if named else None,
        trainer_class=ast.unparse(trainers[0].func) if trainers else None,
    )


def _model_and_lora(file: PythonFile, trainers: list[ast.Call]) -> Iterator[tuple[str, Setting]]:
    for call in trainers[:1]:
        model = keywords_of(call).get("model", call.args[0] if call.args else None)
        made = model and file.resolved(model)
        if isinstance(made, ast.Call) and last_name(made.func) == "from_pretrained" and made.args:
            made = made.args[0]
        if made and (isinstance((setting := file.setting(made)).value, str) or setting.follows):
            yield "model_name_or_path", setting
    for call in file.calls_to("LoraConfig"):
        yield from ((_LORA_KEYS[name], each) for name, each in file.keywords(call).items() if name in _LORA_KEYS)
