"""The Python file that starts training: SkyRL's own, or a project's with keys and a trainer of its own."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from rltui.trainers.kit.layers.hydra.program import Program
from rltui.trainers.kit.schemas.dataclasses import Classes, Module
from rltui.trainers.kit.schemas.python_source import parse_python
from rltui.trainers.skyrl.code import BASE_CONFIG, CONFIG_CLASS, with_literal_defaults
from rltui.trainers.skyrl.recognition import HYDRA_PACKAGE, imported_package, program_of, stock_package
from rltui.trainers.source import SourceTree, find_source

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.trainer import SourceSearch

_SECTION_OF = {"algorithm_cls": "trainer.algorithm.", "trainer_cls": "trainer.", "generator_cls": "generator."}
_GIVEN_CLASS = re.compile(rf"\b({'|'.join(_SECTION_OF)})\s*=\s*([\w.]+)")


def stock_program(package: str = HYDRA_PACKAGE) -> Program:
    return Program(f"{package}/entrypoints", f"{package}/config", BASE_CONFIG, "../config")


@dataclass(frozen=True)
class SkyRlEntry:
    path: str
    source: str = ""
    """Empty for SkyRL's own, and for one that wasn't found."""
    own_fields: Mapping[str, object] = field(default_factory=dict)
    """The defaults that its config classes add or change."""
    own_program: Program | None = None
    """Where its `hydra.main` names a config of its own."""
    other_configs: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def found(cls, launch: Launch, search: SourceSearch) -> SkyRlEntry:
        path = program_of(launch)
        tree = find_source(search, path) if path and not stock_package(path) else None
        source = (tree and tree.read(path)) or ""
        stock = stock_program(imported_package(source) or HYDRA_PACKAGE)
        program = stock.as_declared_in(source)
        if tree and program.config_path != stock.config_path:
            program = replace(program, folder=posixpath.join(tree.root, posixpath.dirname(path)))
        fields = _own_fields(tree, path, source) if tree else {}
        own = None if program == stock else program
        return cls(path, source, fields, own, program.read_other_configs(launch, search.host))

    @property
    def package(self) -> str | None:
        return stock_package(self.path) or imported_package(self.source)

    @property
    def is_stock(self) -> bool:
        return stock_package(self.path) is not None

    @property
    def has_stock_keys(self) -> bool:
        return self.is_stock or f"{CONFIG_CLASS}.from_cli_overrides" in self.source or "@hydra.main" in self.source

    @property
    def is_fully_async(self) -> bool:
        return "FullyAsync" in self.source if self.source else "fully_async" in self.path

    @property
    def skips_validation(self) -> bool:
        return bool(self.source) and "validate_cfg" not in self.source


def _own_fields(tree: SourceTree, path: str, source: str) -> dict[str, object]:
    """From a subclass of the whole config, or from the classes that are given to `make_config`."""
    if (parsed := parse_python(with_literal_defaults(source))) is None:
        return {}
    classes = Classes(lambda file: with_literal_defaults(tree.read(file) or ""), ("skyrl", HYDRA_PACKAGE))
    entry = Module(parsed, posixpath.dirname(path).replace("/", "."))
    names = re.findall(r"\b(\w+)\.from_cli_overrides", source)
    modules = [(entry, source)]
    for home in (origin.rpartition(".")[0] for alias, origin in entry.imports if alias in names):
        text = "" if home.startswith(("skyrl.", f"{HYDRA_PACKAGE}.")) else tree.read(f"{home.replace('.', '/')}.py")
        if text and (imported := parse_python(with_literal_defaults(text))):
            modules.append((Module(imported, home.rpartition(".")[0]), text))
    roots = [("", name, entry) for name in names]
    for module, text in modules:
        roots += [(_SECTION_OF[argument], name, module) for argument, name in _GIVEN_CLASS.findall(text)]
    return {
        section + key: leaf.default
        for section, name, module in roots
        for key, leaf in classes.nested_fields(name, module).items()
    }
