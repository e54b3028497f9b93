"""One copy of SkyRL, as far as a plan needs it: read from its source, or from the bundled table."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rltui.launchfile.yaml.yamlfile import flatten
from rltui.trainers.kit.layers.hydra.composer import stock_values
from rltui.trainers.kit.layers.hydra.stock_configs import StockConfigs, read_configs
from rltui.trainers.kit.releases import TRAIT, named
from rltui.trainers.kit.schemas.dataclasses import Classes
from rltui.trainers.kit.traits import find_traits
from rltui.trainers.skyrl.traits import MARKERS
from rltui.trainers.source import SourceTree

BASE_CONFIG = "ppo_base_config"
CONFIG_CLASS = "SkyRLTrainConfig"
_FIELD = "field:"


@dataclass(frozen=True, eq=False)
class SkyRlCode:
    package: str
    """The folder that holds `entrypoints`."""
    fields: Mapping[str, object]
    """The dataclasses' defaults by dotted key. Empty where Hydra reads the command."""
    configs: StockConfigs
    """Hydra's files. The first releases with dataclasses keep them, for commands in the old spelling."""
    traits: Mapping[str, str]

    @classmethod
    def read(cls, tree: SourceTree, package: str) -> SkyRlCode:
        def text_of(path: str) -> str | None:
            return with_literal_defaults(tree.read(path) or "")

        uses_hydra = "@hydra.main" in (tree.read(f"{package}/entrypoints/main_base.py") or "")
        root = f"{package.replace('/', '.')}.config.config.{CONFIG_CLASS}"
        fields = {} if uses_hydra else Classes(text_of, ("skyrl_gym",)).nested_fields(root)
        configs = StockConfigs(f"{package}/config", read_configs(tree, f"{package}/config"), _stand_in)
        # A checkout from the time of the move holds both packages.
        family = package.partition("/")[0] + "/"
        traits = find_traits(MARKERS, lambda path: tree.read(path) if path.startswith(family) else None)
        return cls(package, {key: field.default for key, field in fields.items()}, configs, traits)

    @classmethod
    def from_table(cls, entries: Mapping[str, Any]) -> SkyRlCode:
        configs = StockConfigs.from_table(f"{entries['package']}/config", entries, _stand_in)
        return cls(entries["package"], named(entries, _FIELD), configs, named(entries, TRAIT))

    def table_entries(self) -> dict[str, object]:
        fields = {_FIELD + key: value for key, value in self.fields.items()}
        traits = {TRAIT + name: path for name, path in self.traits.items()}
        return {"package": self.package, **fields, **traits, **self.configs.table_entries()}

    @cached_property
    def yaml_defaults(self) -> Mapping[str, object]:
        return stock_values(self.configs) if self.configs.files else {}

    @cached_property
    def defaults(self) -> Mapping[str, object]:
        return flatten(dict(self.fields)) or self.yaml_defaults


def with_literal_defaults(source: str) -> str:
    """SkyRL wraps its literal defaults in a copy or in `expanduser`, and names the longer ones."""
    constants = dict(re.findall(r"(?ms)^(DEFAULT_\w+) = (\{$.*?^\})", source))
    source = re.sub(r"copy\.deepcopy\((\w+)\)", lambda call: constants.get(call[1], call[0]), source)
    return re.sub(r"(?:copy\.deepcopy|os\.path\.expanduser)(?=\()", "", source)


def _stand_in(_name: str, _values: Mapping[str, object]) -> str:
    return f"{BASE_CONFIG}.yaml"
