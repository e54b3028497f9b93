"""Where EasyR1's settings come from: its dataclasses, then `config=FILE`, then `key=value` arguments."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from rltui.trainers.config import Config, Unknown
from rltui.trainers.easyr1.keys import CONFIG, PROMPT_FORMAT
from rltui.trainers.easyr1.source import STOCK_CONFIG
from rltui.trainers.kit.layer import Defaults, Layer
from rltui.trainers.kit.layers.dotlist import DotList, assignments
from rltui.trainers.kit.layers.structured import Schema, StructuredFile
from rltui.trainers.kit.layers.yaml_file import ConfigFile

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch


class Declared(Protocol):
    @property
    def schema(self) -> Schema: ...
    @property
    def stock(self) -> Mapping[str, object]: ...


class StockFile(StructuredFile):
    """Every example script shares it, so a change goes on the command line."""

    def change(self, key: str, value: object) -> Launch | None:
        return None


@dataclass(frozen=True)
class UnreadFile(Layer):
    """It may set any key."""

    name: str

    def over(self, below: Config) -> Config:
        return Config(dict.fromkeys(below.values, Unknown(f"whatever {self.name} says")))


def layers(launch: Launch, release: Declared) -> list[Layer]:
    schema, file = release.schema, config_file(launch)
    below: list[Layer] = [Defaults(schema.defaults)]
    if file and file.readable:
        kind = StockFile if is_stock(file) else StructuredFile
        below.append(kind(launch, file, takes_new_keys=not launch.words, schema=schema))
    elif file:
        stock = {key: value for key, value in release.stock.items() if schema.takes(key)}
        below.append(Defaults(stock) if is_stock(file) and file.path is None else UnreadFile(file.name))
    return [*below, DotList(launch, schema)]


def config_file(launch: Launch) -> ConfigFile | None:
    if launch.kind == "yaml":
        return ConfigFile.opened(launch)
    name = _arguments(launch).get(CONFIG)
    return ConfigFile(name.text) if isinstance(name, Unknown) else ConfigFile.named(launch, name)


def is_stock(file: ConfigFile) -> bool:
    return f"/{file.name}".endswith(f"/{STOCK_CONFIG}")


def written_keys(launch: Launch) -> dict[str, object]:
    file = config_file(launch)
    return {**(file.leaves if file else {}), **_arguments(launch)}


def attach_files(launch: Launch) -> Launch:
    for key in (CONFIG, PROMPT_FORMAT):
        if isinstance(path := written_keys(launch).get(key), str) and path:
            launch = launch.attach(path)
    return launch


def _arguments(launch: Launch) -> dict[str, object]:
    return {each.key: each.value for each in assignments(launch)}
