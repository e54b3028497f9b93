"""Where AReaL's settings come from: Hydra composes the config and overrides, and the dataclasses fill in the rest."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rltui.trainers.areal.recognition import command_of, text_of
from rltui.trainers.areal.schema import SECTION
from rltui.trainers.config import Config, Unknown
from rltui.trainers.kit.layer import Layer
from rltui.trainers.kit.layers.hydra.composer import Composer
from rltui.trainers.kit.layers.hydra.layers import ComposedFiles, hydra_layers
from rltui.trainers.kit.layers.hydra.program import Program, Request
from rltui.trainers.kit.layers.hydra.stock_configs import StockConfigs
from rltui.trainers.kit.settings import Settings

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.kit.schemas.dataclasses import Field

_NO_STOCK = StockConfigs("areal/api", {}, lambda name, _: name)
_UNREAD = Unknown("set in a config that wasn't read")
_FALSE_WORDS = ("no", "n", "off", "false")


class _ConfigFlag(Program):
    def request(self, launch: Launch) -> Request:
        path = command_of(launch).config or launch.resolve("--config")
        return Request(posixpath.basename(path), (posixpath.dirname(path),), path)


PROGRAM = _ConfigFlag("", _NO_STOCK.folder, "")


def configs_above(launch: Launch) -> dict[str, str]:
    """The parents that `defaults` names outside the config's folder, by the paths under which Hydra asks for them."""
    request = PROGRAM.request(launch)
    names = re.findall(r"(?m)^\s*- (\.\./[\w./-]+)", text_of(launch, request.file))
    paths = (f"{request.folders[0]}/{name.removesuffix('.yaml')}.yaml" for name in names)
    return {path: text for path in paths if (text := text_of(launch, posixpath.normpath(path)))}


def layers(launch: Launch, other_configs: Mapping[str, str], fields: Mapping[str, Field]) -> list[Layer]:
    composed = hydra_layers(Composer(launch, PROGRAM, other_configs), _NO_STOCK)
    is_whole = all(layer.is_whole for layer in composed if isinstance(layer, ComposedFiles))
    return [*composed, Dataclasses(fields, is_whole)]


def written(launch: Launch) -> Config:
    return Settings.of(hydra_layers(Composer(launch, PROGRAM, {}), _NO_STOCK), {}, None)


@dataclass(frozen=True)
class Dataclasses(Layer):
    """It lies on top, since an optional section has defaults only once something is written in it."""

    fields: Mapping[str, Field]
    is_whole: bool

    def over(self, below: Config) -> Config:
        values = dict(below.values)
        started = {key[:at] for key in values for at, letter in enumerate(key) if letter == "."}
        sections = {""}
        for key, field in self.fields.items():
            if key.rpartition(".")[0] not in sections:
                continue
            if key in values and not (field.type.startswith(SECTION) and values[key] == {}):
                values[key] = _converted(values[key], field.type.rstrip("?"))
            elif field.type.startswith(SECTION) and (key in values or key in started or field.type[-1] != "?"):
                sections.add(key)
                values.pop(key, None)
            elif key not in started:
                values[key] = field.default if self.is_whole else _UNREAD
        return Config(values, below.origins)


def _converted(value: object, kind: str) -> object:
    """OmegaConf reads text as the field's type."""
    if not isinstance(value, str):
        return value
    if kind == "bool" and value.lower() in (*_FALSE_WORDS, "yes", "y", "on", "true"):
        return value.lower() not in _FALSE_WORDS
    try:
        return float(value) if kind == "float" else int(value) if kind in ("int", "bool") else value
    except ValueError:
        return value
