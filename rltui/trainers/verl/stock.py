"""One copy of verl: its config files, traits and config classes, from a checkout or from the bundled tables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rltui.trainers.kit.layers.hydra.composer import stock_values
from rltui.trainers.kit.layers.hydra.stock_configs import StockConfigs, read_configs
from rltui.trainers.kit.releases import TRAIT, KitRelease, named
from rltui.trainers.kit.schemas.dataclasses import Classes, Module
from rltui.trainers.kit.schemas.python_source import parse_python
from rltui.trainers.kit.traits import ReadSource, find_traits
from rltui.trainers.source import ReleaseTable, SourceTree, load_table, name_releases
from rltui.trainers.verl import traits
from rltui.trainers.verl.entry import STOCK_FOLDER, VerlEntry
from rltui.trainers.verl.keys import STRATEGY

VERL_TABLE = Path(__file__).parent / "tables/verl.json"
SEARCH_R1_TABLE = VERL_TABLE.with_name("search-r1.json")

_FIELDS = "fields:"
_CLASS_PACKAGE = "verl.workers.config"
_CLASS_MODULES = ("actor", "rollout", "model", "engine", "optimizer")


@dataclass(frozen=True, eq=False)
class VerlCode:
    configs: StockConfigs
    traits: Mapping[str, str]
    """Each with the file that shows it."""
    estimators: tuple[str, ...]
    vllm: str | None
    """The vLLM that it pins."""
    fields: Mapping[str, Sequence[str]]
    """Of the dataclasses that its config's sections become, by class."""

    def defaults(self, strategy: object = "fsdp") -> Mapping[str, object]:
        """Its own config for that back end, untouched."""
        return stock_values(self.configs, str(strategy))

    def table_entries(self) -> dict[str, object]:
        """What `bundled_code` reads back."""
        return {
            **{TRAIT + name: path for name, path in self.traits.items()},
            **{_FIELDS + name: fields for name, fields in self.fields.items()},
            "estimators": self.estimators,
            "vllm": self.vllm,
            **self.configs.table_entries(),
        }


@dataclass(frozen=True, kw_only=True, eq=False)
class VerlRelease(KitRelease):
    title: str
    code: VerlCode
    entry: VerlEntry

    @property
    def knows_every_key(self) -> bool:
        """False when the code that will run wasn't seen, and may be a fork with keys of its own."""
        return self.source == "--trainer" or self.root is not None

    @property
    def label(self) -> str:
        if self.source == "checkout":
            return f"This {self.title} checkout"
        return f"{self.title} {self.version}" if self.version and self.source != "inferred" else self.title


def read_code(tree: SourceTree, files: Mapping[str, str] | None = None) -> VerlCode:
    """`files` are its config files, where they aren't just those of the stock folder."""
    read = cache(tree.read)
    return VerlCode(
        StockConfigs(STOCK_FOLDER, read_configs(tree, STOCK_FOLDER) if files is None else files, _stand_in),
        find_traits(traits.MARKERS, read),
        traits.read_estimators(read),
        traits.read_vllm_pin(read),
        _read_fields(read) if traits.builds_dataclasses(read) else {},
    )


@cache
def bundled_code(table: Path, release: str) -> VerlCode:
    entries = load_table(table).at(release)
    configs = StockConfigs.from_table(STOCK_FOLDER, entries, _stand_in)
    return VerlCode(
        configs, named(entries, TRAIT), tuple(entries["estimators"]), entries["vllm"], named(entries, _FIELDS)
    )


def verl_table() -> ReleaseTable:
    return load_table(VERL_TABLE)


def in_words(releases: Iterable[str]) -> str:
    return f"verl {name_releases(releases, verl_table().releases)}"


def _stand_in(name: str, values: Mapping[str, object]) -> str:
    return "ppo_megatron_trainer.yaml" if "megatron" in f"{name} {values.get(STRATEGY)}" else "ppo_trainer.yaml"


def _read_fields(read: ReadSource) -> dict[str, list[str]]:
    """Of each config class whose whole ancestry can be read. Its `BaseConfig` is a Mapping that takes `_target_`."""
    classes, fields = Classes(read, libraries=["collections"]), {}
    for stem in _CLASS_MODULES:
        tree = parse_python(read(f"{_CLASS_PACKAGE.replace('.', '/')}/{stem}.py") or "")
        module = Module(tree, _CLASS_PACKAGE) if tree else None
        for name in module.classes if module else ():
            if (lineage := classes.lineage(name, module)).complete and lineage.roots:
                fields[name] = sorted(["_target_", *lineage.declared])
    return fields
