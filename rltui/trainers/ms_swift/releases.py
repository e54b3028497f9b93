"""Which ms-swift will run: the fields of its argument classes, and its traits."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.trainers.flag_style import flag_names
from rltui.trainers.flags import Flags
from rltui.trainers.kit.backends import transformers
from rltui.trainers.kit.layers.yaml_file import ConfigFile
from rltui.trainers.kit.releases import KitRelease, Releases, least, named
from rltui.trainers.kit.schemas.dataclasses import Classes, Field, flags_of, last_name
from rltui.trainers.kit.traits import ReadSource, find_traits
from rltui.trainers.ms_swift.command import MEGATRON, SWIFT, command_or_usual, leading_config
from rltui.trainers.ms_swift.files import recipe_of, with_files
from rltui.trainers.ms_swift.traits import ARGUMENTS, KEYS, MARKERS, MEGATRON_ARGUMENTS

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.source import SourceTree
    from rltui.trainers.trainer import SourceSearch

_CLASSES = {SWIFT: (ARGUMENTS, "RLHFArguments"), MEGATRON: (MEGATRON_ARGUMENTS, "MegatronRLHFArguments")}
_USUAL_TRANSFORMERS = "4.57.6"
_OF_SEQ2SEQ = {
    **dict.fromkeys(("sortish_sampler", "predict_with_generate"), Field("bool", False)),
    **dict.fromkeys(("generation_max_length", "generation_num_beams"), Field("int?")),
    "generation_config": Field("other?"),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class SwiftRelease(KitRelease):
    program: str
    own_fields: Mapping[str, Field]
    """Empty where the release lacks the program."""
    inherited: Mapping[str, Field] = field(default_factory=dict)
    """From transformers."""

    @cached_property
    def flags(self) -> Flags:
        config = {"config": Field("str?")} if "config_flag" in self.traits else {}
        return Flags(flags_of({**self.inherited, **self.own_fields, **config}))


def read_fields(read: ReadSource) -> dict[str, dict[str, Field]]:
    """By program."""
    classes = Classes(read, libraries=("transformers", "trl"))
    return {program: _fields(classes, read, program) for program in _CLASSES}


def _fields(classes: Classes, read: ReadSource, program: str) -> dict[str, Field]:
    paths, name = _CLASSES[program]
    if (path := next(filter(read, paths), None)) is None:
        return {}
    lineage = classes.lineage(f"{path.removesuffix('.py').replace('/', '.')}.{name}")
    return {key: _with_choices(each, lineage.declared[key][0].annotation) for key, each in lineage.fields.items()}


def _with_choices(declared: Field, annotation: ast.expr) -> Field:
    """The parser makes choices of a `Literal`."""
    if isinstance(annotation, ast.Subscript) and last_name(annotation.value) == "Optional":
        annotation = annotation.slice
    if not (isinstance(annotation, ast.Subscript) and last_name(annotation.value) == "Literal"):
        return declared
    values = [node.value for node in ast.walk(annotation.slice) if isinstance(node, ast.Constant)]
    if not all(value is None or isinstance(value, str) for value in values):
        return declared
    return declared._replace(type="str?", choices=tuple(map(str, values)))


class SwiftReleases(Releases[SwiftRelease]):
    def with_key(self, program: str, key: str) -> list[str]:
        if key == "config":
            return list(self.having("config_flag"))
        return self.table.releases_with(f"{program}:{key}")

    def find(self, launch: Launch, search: SourceSearch) -> SwiftRelease:
        release = super().find(with_files(launch), search)
        if release.program == MEGATRON:
            return release
        known = transformers.installed_arguments(search) or transformers.arguments_of_any_release(_USUAL_TRANSFORMERS)
        inherited = {**known, **_OF_SEQ2SEQ}
        rivals = tuple(replace(each, inherited=inherited) for each in release.rivals if isinstance(each, SwiftRelease))
        return replace(release, inherited=inherited, rivals=rivals)

    def bundled(self, name: str, launch: Launch) -> SwiftRelease:
        program = command_or_usual(launch).program
        fields = {key: Field.from_json(row) for key, row in named(self.table.at(name), f"{program}:").items()}
        return _release(name, self.traits_of(name), program, fields)

    def read(self, tree: SourceTree, launch: Launch, stated: str | None) -> SwiftRelease | None:
        program = command_or_usual(launch).program
        if not (fields := _fields(Classes(tree.read, libraries=("transformers", "trl")), tree.read, program)):
            return None
        traits = frozenset(find_traits(MARKERS, tree.read))
        distances = {name: len(traits ^ self.traits_of(name)) for name in self.names}
        for key in named(self.table.spans, f"{program}:"):
            for name in self.with_key(program, key):
                distances[name] += -1 if key in fields else 1
        return _release(self.most_like(distances, stated), traits, program, fields)

    def fitting(self, launch: Launch) -> Sequence[str]:
        command = command_or_usual(launch)
        distances = dict.fromkeys(self.having("megatron_batch") if command.program == MEGATRON else self.names, 0)
        recipe = recipe_of(launch) or ConfigFile("")
        keys = {*(name.lstrip("-").replace("-", "_") for name in flag_names(launch, command.start)), *recipe.data}
        fits = [self.with_key(command.program, key) for key in keys]
        for having in (*fits, self.having("config_first") if leading_config(launch, command) else ()):
            for name in distances.keys() & having:
                distances[name] -= 1
        return least(distances)

    def rule_defaults(self, name: str, launch: Launch) -> Mapping[str, object]:
        index, program = self.names.index(name), command_or_usual(launch).program
        return {
            key: row[1]
            for key in ("vllm_mode", "split_dataset_ratio", "num_generations")
            for first, last, row in self.table.spans.get(f"{program}:{key}", ())
            if first <= index <= last
        }

    def traits_for(self, name: str, launch: Launch) -> frozenset[str]:
        """Releases that differ only in the other program are judged once."""
        on_megatron = command_or_usual(launch).program == MEGATRON
        own = (trait for trait in self.traits_of(name) if trait.startswith("megatron_") == on_megatron)
        return frozenset(own) | (self.traits_of(name) & _OF_THE_COMMAND)


def _release(name: str, traits: frozenset[str], program: str, fields: Mapping[str, Field]) -> SwiftRelease:
    spelling = KEYS.spelling_in(fields) if program == MEGATRON else {}
    return SwiftRelease(name, "", nearest=name, traits=traits, spelling=spelling, program=program, own_fields=fields)


_OF_THE_COMMAND = frozenset(("config_first", "config_flag"))
RELEASES = SwiftReleases(
    title="ms-swift",
    table_path=Path(__file__).with_name("releases.json"),
    markers=MARKERS,
    marker_files=ARGUMENTS,
    package="ms-swift",
    version_files=("swift/version.py",),
    unruled=_OF_THE_COMMAND | {"pauses_segments", "megatron_pauses_segments"},
)
