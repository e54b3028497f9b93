"""Finds the release: from --trainer, the user's own TRL, or the keys that the launch uses."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from rltui.trainers.argparse_source import read_flags
from rltui.trainers.flags import Flag
from rltui.trainers.kit.schemas.dataclasses import Classes, Field, Lineage, Module, joined
from rltui.trainers.source import SourceTree, find_source, parse_version, release_for, requested_release
from rltui.trainers.trainer import SourceSearch
from rltui.trainers.trl.command import Command, ConfigFile
from rltui.trainers.trl.habits import Habits, read_habits
from rltui.trainers.trl.inference import infer_candidates, most_alike, training_arguments
from rltui.trainers.trl.processes import TRL_LAUNCHER_FLAGS
from rltui.trainers.trl.recognition import algorithm_of, written_keys
from rltui.trainers.trl.release import TrlRelease, fields_in, table, traits_of
from rltui.trainers.trl.traits import BATCH_TRAITS, CONFIG_CLASSES, SHARED_CLASSES, class_entries, describe, traits_in
from rltui.trainers.versioning import own_table, stated_version, tables_around


@dataclass(frozen=True)
class Library:
    """A TRL, as table entries."""

    release: TrlRelease
    entries: Mapping[str, Any]


def find_trl(command: Command, search: SourceSearch) -> TrlRelease:
    algorithm = algorithm_of(command) or "grpo"
    if search.requested_version:
        requested_release("TRL", search.requested_version, table("trl").releases)
        library = _named(search.requested_version.removeprefix("v"), "--trainer", command, algorithm)
    else:
        library = _installed(search, command, algorithm) or _inferred(command, algorithm)
    release = _with_script(library, command, search)
    return replace(release, unfamiliar=release.unfamiliar or _foreign_trainer(command, search))


def find_x_r1(command: Command, search: SourceSearch) -> TrlRelease:
    """X-R1 has no releases. Its trainer replaces TRL's, but its settings are those of the TRL that is installed."""
    commit = table("x_r1").releases[-1]
    pinned = table("x_r1").at(commit)
    release = TrlRelease(commit, "--trainer" if search.requested_version else "inferred")
    entries = dict(pinned)
    if not search.requested_version and (installed := _installed(search, command, "grpo")):
        own = ("grpo:", "grpo script", "GRPOScriptArguments.")
        entries = {name: value for name, value in installed.entries.items() if not name.startswith(own)}
        entries |= {name: value for name, value in pinned.items() if name.startswith(own)}
        entries["grpo:parser_refuses_yaml"] = installed.entries.get("grpo:parser_refuses_yaml")
    beside = [posixpath.dirname(command.script_path)] if command.script_path else []
    places = (*beside, *(f"{folder}/src/x_r1" for folder in search.folders if not search.requested_version))
    folder = find_source(replace(search, folders=places), "x_grpo_trainer.py")
    if folder and (trainer := folder.read("x_grpo_trainer.py")):
        traits = traits_in(trainer)
        entries = {name: value for name, value in entries.items() if name[:5] != "grpo:" or "parser" in name}
        entries |= {f"grpo:{trait}": True for trait in traits}
        release = replace(release, source="checkout", root=folder.root)
        if "repeats_prompts" not in traits:
            # Its first commits were a thin subclass, which left the batch to TRL.
            return find_trl(command, replace(search, requested_version=search.versions.get("trl", "0.14.0")))
    library = Library(release, {name: value for name, value in entries.items() if value})
    release = _with_script(library, command, search, stock=True)
    # Its own trainer still reads the settings that a newer TRL has retired.
    fields = {
        key: field._replace(note="") if field.note == "deprecated" else field for key, field in release.fields.items()
    }
    forced = {} if command.script else {"gradient_checkpointing": False}
    return replace(release, title="X-R1", fields=fields, forced=forced)


def _releases_having(algorithm: str) -> list[str]:
    return table("trl").releases_with(f"{CONFIG_CLASSES[algorithm]}.temperature")


def _named(version: str, source: str, command: Command, algorithm: str) -> Library:
    """A version whose source can't be read. Without a table of its own, it is judged by those on either side."""
    releases, having = table("trl").releases, _releases_having(algorithm)
    around = tables_around(version, releases)
    among = [name for name in around if name in having]
    candidates = infer_candidates(written_keys(command), algorithm, among) if len(among) > 1 else ()
    nearest = candidates[-1].releases[-1] if candidates else (among or around)[-1]
    release = TrlRelease(
        version,
        source,
        outgrown=None if own_table(version, releases) else nearest,
        algorithm=algorithm,
        nearest=nearest,
        candidates=candidates,
        lacks_algorithm=not among,
    )
    return Library(release, table("trl").at(nearest if among else having[-1]))


def _installed(search: SourceSearch, command: Command, algorithm: str) -> Library | None:
    tree = find_source(search, "trl/trainer/grpo_config.py")
    stated = stated_version(tree, search, "trl", "trl/__init__.py", "VERSION") if tree else None
    if tree and (entries := describe(cache(tree.read), algorithm)):
        nearest, unfamiliar = most_alike(entries, algorithm, stated), _unfamiliar(entries, algorithm)
        release = TrlRelease(stated, tree.kind, tree.root, unfamiliar, algorithm=algorithm, nearest=nearest)
        return Library(release, entries)
    declared = stated or search.versions.get("trl")
    if declared is None or parse_version(declared) is None:
        return None
    releases = table("trl").releases
    library = _named(declared, tree.kind if tree and stated else "installed", command, algorithm)
    if release_for(declared, releases):
        return library
    too_old = f"TRL {declared} is older than {releases[0]}, the oldest release that rltui knows."
    return replace(library, release=replace(library.release, unfamiliar=too_old))


def _unfamiliar(entries: Mapping[str, Any], algorithm: str) -> str | None:
    known = table("trl")
    batch = traits_of(entries, algorithm) & BATCH_TRAITS.keys()
    having = {trait: set(known.releases_with(f"{algorithm}:{trait}")) for trait in BATCH_TRAITS}
    if any(batch == {trait for trait in having if name in having[trait]} for name in known.releases):
        return None
    return f"This copy of TRL splits {algorithm.upper()}'s batch as no release does."


def _inferred(command: Command, algorithm: str) -> Library:
    candidates = infer_candidates(written_keys(command), algorithm, _releases_having(algorithm))
    newest = candidates[-1].releases[-1]
    release = TrlRelease(newest, "inferred", algorithm=algorithm, nearest=newest, candidates=candidates)
    return Library(release, table("trl").at(newest))


def _with_script(library: Library, command: Command, search: SourceSearch, stock: bool = False) -> TrlRelease:
    release, entries = library.release, library.entries
    algorithm, config_class = release.algorithm, CONFIG_CLASSES[release.algorithm]
    transformers, base = _training_arguments(search, release.nearest)
    classes = {name: fields_in(entries, name) for name in (*SHARED_CLASSES, f"{algorithm.upper()}ScriptArguments")}
    classes |= {"TrainingArguments": base, config_class: base | fields_in(entries, config_class)}
    bundled = entries.get(f"{algorithm} script") if stock or command.stock_algorithm else None
    own_flags: list[Flag] = []
    if command.script:
        habits, own = read_habits(command.script.module), _own_classes(command, search)
        parsed = joined(own.lineage(name, Module(command.script.module)) for name in habits.parsed)
        text = command.launch.files[command.script_path or ""]
        own_flags = read_flags(text) if "add_argument" in text else []
    else:
        habits = Habits(**bundled) if bundled else Habits()
        parsed = Lineage(tuple(habits.parsed or classes), complete=bool(bundled))
    parses_config = not (command.script and (command.script.config_call or command.script.opaque))
    if not (habits.parsed or own_flags) or not parsed.complete:
        # The parser is out of sight, so any of TRL's classes may be in it.
        guessed = [name for name in classes if parses_config or name not in (config_class, "TrainingArguments")]
        parsed = Lineage((*guessed, *parsed.roots), parsed.declared, complete=False)
    arguments = {key: field for name in parsed.roots for key, field in classes.get(name, {}).items()}
    if not any(flag.key == "config" for flag in own_flags):
        own_flags.append(Flag("config", ("--config",)))
    return replace(
        release,
        launcher=command.launcher,
        traits=traits_of(entries, algorithm),
        fields=classes[config_class],
        candidates=tuple(replace(each, fields=base | dict(each.fields)) for each in release.candidates),
        arguments=arguments | dict(parsed.fields),
        own_flags=(*own_flags, *(TRL_LAUNCHER_FLAGS if command.launcher == "trl" else ())),
        arguments_complete=parsed.complete and all(name in classes for name in parsed.roots),
        known_script=bool(bundled),
        stock_config=_makes_stock_config(command, search),
        parses_config=parses_config,
        habits=habits,
        transformers=transformers,
        accelerate_default=_accelerate_default(command, search),
    )


def _training_arguments(search: SourceSearch, trl: str | None) -> tuple[str | None, dict[str, Field]]:
    tree = find_source(search, "transformers/training_args.py")
    if tree and (entries := class_entries([tree.read("transformers/training_args.py")], ["TrainingArguments"])):
        return search.versions.get("transformers", "as found"), fields_in(entries, "TrainingArguments")
    return None, training_arguments(trl)


def _own_classes(command: Command, search: SourceSearch) -> Classes:
    folder = posixpath.dirname(command.script_path or "")
    trees = [SourceTree(search.host, root) for root in (folder, posixpath.dirname(folder), *search.folders)]
    return Classes(lambda path: next(filter(None, (tree.read(path) for tree in trees)), None), ("trl", "transformers"))


def _makes_stock_config(command: Command, search: SourceSearch) -> bool:
    script = command.script
    if script is None or script.config_call is None:
        return False
    family = _own_classes(command, search).lineage(ast.unparse(script.config_call.func), Module(script.module))
    return family.complete and not family.fields


def _foreign_trainer(command: Command, search: SourceSearch) -> str | None:
    script = command.script
    if script is None or script.trainer_class is None:
        return None
    if re.search(r"^(from|import) unsloth", command.launch.files[command.script_path or ""], re.MULTILINE):
        return "Unsloth rewrites TRL's trainer, and with it the batch rules and the memory."
    family = _own_classes(command, search).lineage(script.trainer_class, Module(script.module))
    if any(root in ("GRPOTrainer", "RLOOTrainer", "PPOTrainer") for root in family.roots):
        return None
    return f"The script trains with {script.trainer_class}, which isn't built on TRL's trainer as far as rltui can see."


def _accelerate_default(command: Command, search: SourceSearch) -> ConfigFile | None:
    """What `accelerate config` saved, which applies when no file is named."""
    if command.launcher not in ("accelerate", "trl") or command.launch.in_container:
        return None
    environment = {**search.host.environment(), **{name: word.text for name, word in command.launch.env.items()}}
    home = environment.get("HF_HOME") or f"{environment.get('XDG_CACHE_HOME', '~/.cache')}/huggingface"
    folder = SourceTree(search.host, search.host.absolute(f"{home}/accelerate"))
    text = folder.read("default_config.yaml")
    return ConfigFile("default_config.yaml", f"{folder.root}/default_config.yaml", text) if text else None
