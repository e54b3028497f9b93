"""Which files a config's `defaults:` lists and the command's choices select, as Hydra 1.3 has it.

Where Hydra would stop, this notes why and goes on as the user most likely meant, so that the plan still shows.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from rltui.trainers.kit.layers.hydra.documents import MISSING, Document, Objection

MOST_FILES = 200

Load = Callable[[str], "Document | None"]
Placed = tuple[Document, str]
"""A file and the package that its keys go under."""
Options = str | tuple[str, ...] | None


@dataclass(frozen=True)
class Choice:
    """`group@package=option` on the command line."""

    prefix: str
    group: str
    package: str | None
    option: Options
    word: int
    is_text: bool = True
    """False for a number, a switch or null, none of which Hydra takes as an option."""

    @property
    def key(self) -> str:
        return self.group if self.package is None else f"{self.group}@{self.package}"


@dataclass(frozen=True)
class _Entry:
    """One item of a defaults list, in the folder and package of the file that lists it."""

    folder: str
    parent: str
    group: str
    option: Options
    package: str | None
    is_choice: bool
    """`group: option`, which can be overridden, rather than a file's path."""
    keywords: tuple[str, ...] = ()
    chosen_by: Choice | None = None

    @property
    def is_self(self) -> bool:
        return self.option == "_self_"

    @property
    def group_path(self) -> str:
        return self.group[1:] if self.group.startswith("/") else "/".join(filter(None, (self.folder, self.group)))

    @property
    def key(self) -> str:
        """What an override must call it."""
        package = self.final_package(None)
        is_default = package == self.group_path.replace("/", ".")
        return self.group_path if is_default else f"{self.group_path}@{package or '_global_'}"

    def final_package(self, header: str | None) -> str:
        if self.package is None:
            own = self.group.removeprefix("/").replace("/", ".") if header is None else f"_global_.{header}"
        elif "_group_" in self.package:
            own = "_global_." + self.package.replace("_group_", self.group_path.replace("/", "."))
        else:
            own = "" if self.package == "_here_" else self.package
        return ".".join(filter(None, (self.parent, own))).rpartition("_global_")[2].removeprefix(".")


def _entry(item: object, folder: str, parent: str) -> _Entry:
    if not isinstance(item, dict) or not item:
        path, _, package = str(item).partition("@")
        return _Entry(folder, parent, *posixpath.split(path), package or None, is_choice=False)
    head, option = next(iter(item.items()))
    *keywords, target = str(head).split() or [""]
    group, _, package = target.partition("@")
    options = tuple(map(str, option)) if isinstance(option, list) else None if option is None else str(option)
    return _Entry(folder, parent, group, options, package or None, True, tuple(keywords))


class Selection:
    """Lists are walked from their end, so that a later file's `override` reaches the groups before it."""

    def __init__(self, primary: Document, load: Load, choices: Sequence[Choice]) -> None:
        self.missing: list[str] = []
        self.wrong_choices: list[tuple[Choice, str]] = []
        """Each with the file that it names and that isn't there."""
        self.objections: list[Objection] = []
        self.chosen: dict[str, Options] = {}
        self._load, self._files_left = load, MOST_FILES
        self._overrides: dict[str, tuple[Options, Choice | Document]] = {}
        self._deletions: dict[str, Choice] = {}
        self._overridden: set[str] = set()
        self._deleted: set[str] = set()
        self._loaded_alone: dict[str, Choice | None] = {}
        appended = [entry for choice in choices if (entry := self._take(choice))]
        root = _Entry("", "", "", "", None, is_choice=False)
        self.files = self._expand(primary, "", root.final_package(primary.package), appended)[::-1]
        self._object_to_unused()

    def _take(self, choice: Choice) -> _Entry | None:
        if choice.prefix == "++":
            cause = f"{choice.group} is a config group, and Hydra doesn't take ++ before one."
            self._object(f"++{choice.key} is refused", cause, choice, instead=choice.option)
        if not choice.is_text:
            cause = "It is a config group, so its value must name one of the group's files."
            self._object(f"{choice.key} takes the name of an option", cause, choice)
        elif choice.prefix == "~":
            self._deletions[choice.key] = choice
        elif choice.prefix == "+":
            return _Entry("", "", choice.group, choice.option, choice.package, True, chosen_by=choice)
        else:
            self._overrides[choice.key] = choice.option, choice
        return None

    def _expand(
        self, document: Document, folder: str, package: str, appended: Sequence[_Entry] = (), is_late: bool = False
    ) -> list[Placed]:
        """Last file first. `is_late` is for a file whose name was interpolated, when all choices are already made."""
        self.objections += document.objections
        listed = [_entry(item, folder, package) for item in document.defaults]
        self._note_overrides(listed, document, is_late)
        entries = [each for each in listed if "override" not in each.keywords and each.group_path[:6] != "hydra/"]
        if not any(each.is_self for each in entries):
            entries.append(_entry("_self_", folder, package))
        parts: list[list[Placed]] = []
        waiting: dict[int, _Entry] = {}
        for listed_entry in reversed([*entries, *(replace(each, parent=package) for each in appended)]):
            entry = self._with_override(listed_entry)
            if entry.is_self:
                parts.append([(document, package)])
            elif isinstance(entry.option, tuple):
                files = (replace(entry, option=name, is_choice=False) for name in reversed(entry.option))
                parts += [self._include(file, document, is_late) for file in files]
            elif "${" in f"{entry.group}{entry.option}":
                waiting[len(parts)] = entry
                parts.append([])
            else:
                parts.append(self._include(entry, document, is_late))
        known = dict(self.chosen)
        for at, entry in waiting.items():
            named = replace(entry, group=_filled(entry.group, known), option=_filled(str(entry.option), known))
            parts[at] = self._include(named, document, is_late=True)
        return [file for part in parts for file in part]

    def _note_overrides(self, entries: Sequence[_Entry], document: Document, is_late: bool) -> None:
        last = None
        for entry in entries:
            if "override" in entry.keywords:
                last = entry
                if entry.group_path[:6] != "hydra/":
                    self._overrides.setdefault(entry.key, (entry.option, document))
            elif last and not entry.is_self and entry.group_path[:6] != "hydra/":
                cause = "Hydra wants every override at the end of its defaults list."
                self._object(f"override {last.key} comes too early", cause, document)
        if last and is_late:
            cause = "Hydra allows no override in a file whose name is interpolated."
            self._object(f"override {last.key} comes too late", cause, document)

    def _with_override(self, entry: _Entry) -> _Entry:
        if not entry.is_choice or entry.key not in self._overrides:
            return entry
        self._overridden.add(entry.key)
        option, source = self._overrides[entry.key]
        return replace(entry, option=option, chosen_by=source if isinstance(source, Choice) else None)

    def _include(self, entry: _Entry, lister: Document, is_late: bool) -> list[Placed]:
        if (entry.is_choice and not self._choose(entry, lister)) or not isinstance(entry.option, str):
            return []
        name = posixpath.join(entry.group_path, entry.option)
        path = f"{posixpath.normpath(name).lstrip('/').removesuffix('.yaml')}.yaml"
        self._files_left -= 1
        document = self._load(path) if self._files_left > 0 else None
        if document is None:
            if "optional" not in entry.keywords:
                self.missing.append(path)
                self.wrong_choices += [(entry.chosen_by, path)] if entry.chosen_by else []
            return []
        if entry.is_choice and not document.defaults:
            if entry.key in self._loaded_alone:
                self._object_to_second(entry, self._loaded_alone[entry.key], entry.option, lister)
            self._loaded_alone[entry.key] = entry.chosen_by
        # Hydra takes a listed option's folder for its group, but not a chosen one's.
        placed = entry if entry.is_choice else _with_folder_in_group(entry)
        return self._expand(document, placed.group_path, placed.final_package(document.package), is_late=is_late)

    def _choose(self, entry: _Entry, lister: Document) -> bool:
        """False when nothing is to be loaded for it."""
        key = entry.key
        if (deletion := self._deletions.get(key)) and deletion.option in (None, entry.option):
            self._deleted.add(key)
            return False
        if self.chosen.setdefault(key, entry.option) != entry.option:
            self._object_to_second(entry, self._loaded_alone.get(key), self.chosen[key], lister)
            return False
        if entry.option == MISSING:
            self._object(f"{key} has no option chosen", f"Hydra stops until you pass {key}=OPTION.", lister)
        return entry.option != MISSING

    def _object_to_second(self, entry: _Entry, choice: Choice | None, option: Options, lister: Document) -> None:
        if choice and choice.prefix == "+":
            cause = "The defaults list has that group already, and Hydra refuses a second choice for it."
            self._object(f"+{choice.key} adds a group that is there", cause, choice, instead=option)
        else:
            cause = f"Hydra refuses that. To replace the first choice, write `override {entry.key}: {option}`."
            self._object(f"The defaults lists choose {entry.key} twice", cause, lister)

    def _object_to_unused(self) -> None:
        for key, (option, source) in self._overrides.items():
            if key not in self._overridden:
                others = [name for name in self.chosen if name.partition("@")[0] == key.partition("@")[0]]
                way = f"Did you mean {' or '.join(others[:3])}?" if others else f"To add it, write +{key}={option}."
                self._object(f"No defaults list has the group {key}", f"Hydra can't override it. {way}", source)
        for key, choice in self._deletions.items():
            if key not in self._deleted:
                self._object(f"~{key} has nothing to remove", "No defaults list has it, so Hydra stops.", choice)

    def _object(self, title: str, cause: str, source: Choice | Document, instead: Options = None) -> None:
        if isinstance(source, Document):
            self.objections.append(Objection(title, cause, file=source.file))
        else:
            option = instead if isinstance(instead, str) and source.package is None else None
            self.objections.append(Objection(title, cause, source.word, instead=option))


def _with_folder_in_group(entry: _Entry) -> _Entry:
    folder, name = posixpath.split(str(entry.option))
    return replace(entry, group=posixpath.join(entry.group, folder), option=name) if folder else entry


def _filled(name: str, chosen: dict[str, Options]) -> str:
    return re.sub(r"\$\{([^{}]+)\}", lambda match: str(chosen.get(match[1]) or match[0]), name)
