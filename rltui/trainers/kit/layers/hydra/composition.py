"""Hydra's configs, composed over flat dicts: Hydra itself takes longer to import than a plan may take."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from rltui.launchfile.yaml.yamlfile import keys_inside
from rltui.trainers.kit.layers.hydra.defaults_list import Choice, Load, Selection
from rltui.trainers.kit.layers.hydra.documents import MISSING, Document, Objection


@dataclass(frozen=True, eq=False)
class Composed:
    values: Mapping[str, object]
    """Flat, with interpolations still as text."""
    written_at: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """For values from the user's own files: the file, and the key as that file spells it."""
    missing: tuple[str, ...] = ()
    """Config files that were named and not found."""
    unreadable: str | None = None
    objections: tuple[Objection, ...] = ()
    wrong_choices: tuple[tuple[Choice, str], ...] = ()
    """The overrides that name one of the `missing` files."""
    groups: frozenset[str] = frozenset()
    """Those in the defaults lists, as an override names them."""
    hydra: Mapping[str, object] = field(default_factory=dict)
    """What the files set for Hydra itself."""
    uses_stock: bool = False
    """Whether one of the trainer's own files is among them."""


def compose(primary: Document, load: Load, choices: Sequence[Choice] = ()) -> Composed:
    """`load` takes a path such as `actor/dp_actor.yaml`, and looks in each of Hydra's search folders."""
    selection, merged = Selection(primary, load, choices), _Merged()
    if wrong := dict(selection.wrong_choices):
        # The option that it would have replaced stands in, or every file named after it would be missing too.
        rest = compose(primary, load, [choice for choice in choices if choice not in wrong])
        missing, wrong_choices = (*wrong.values(), *rest.missing), (*wrong.items(), *rest.wrong_choices)
        return replace(rest, missing=missing, wrong_choices=wrong_choices)
    for document, package in selection.files:
        merged.add(document, package)
    return Composed(
        {key: value for key, value in merged.values.items() if not key.startswith("hydra.")},
        {key: place for key, place in merged.written_at.items() if not key.startswith("hydra.")},
        tuple(reversed(selection.missing)),
        objections=tuple(dict.fromkeys((*selection.objections, *merged.objections))),
        groups=frozenset(selection.chosen),
        hydra={key: merged.values[key] for key in keys_inside(merged.values, "hydra")},
    )


class _Merged:
    """Where one file makes a key a leaf and another makes it a section, the later one wins."""

    def __init__(self) -> None:
        self.values: dict[str, object] = {}
        self.written_at: dict[str, tuple[str, str]] = {}
        self.objections: list[Objection] = []
        self._sections: set[str] = set()

    def add(self, document: Document, package: str) -> None:
        prefix = f"{package}." if package else ""
        if package and not document.values:
            self._put(package, {}, document)
        for name, value in document.values.items():
            if self._put(prefix + name, value, document) and document.file:
                self.written_at[prefix + name] = (document.file, name)

    def _put(self, key: str, value: object, document: Document) -> bool:
        if key in self._sections:
            if value in (MISSING, {}):
                return False
            self._check_shapes(key, {}, value, document)
            for inner in keys_inside(self.values, key):
                self._remove(inner)
            self._sections -= {key, *keys_inside(self._sections, key)}
        elif key in self.values:
            if value == MISSING:
                return False
            self._check_shapes(key, self._remove(key), value, document)
        parent = key
        while (parent := parent.rpartition(".")[0]) and parent not in self._sections:
            self._sections.add(parent)
            if parent in self.values:
                self._check_shapes(parent, self._remove(parent), {}, document)
        self.values[key] = value
        return True

    def _remove(self, key: str) -> object:
        self.written_at.pop(key, None)
        return self.values.pop(key)

    def _check_shapes(self, key: str, old: object, new: object, document: Document) -> None:
        if {type(old), type(new)} == {list, dict}:
            title, cause = f"{key} is a list in one file and a section in another", "OmegaConf can't merge the two."
            self.objections.append(Objection(title, cause, file=document.file))
