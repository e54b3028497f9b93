"""Every rule in force: the general ones, each trainer's, and the user's."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from rltui.diagnosis.matching.cache import cached
from rltui.diagnosis.matching.checked_yaml import RuleFileError, noting_problem
from rltui.diagnosis.matching.log_format_file import all_log_formats, log_format_problems
from rltui.diagnosis.matching.phases import Phases
from rltui.diagnosis.matching.rule_file import RuleFile, read_rule_file, rules_in
from rltui.diagnosis.matching.rulebook import Rulebook
from rltui.store.folders import config_folder
from rltui.trainers.folders import BUNDLED, trainer_folders, trainer_names
from rltui.trainers.kit.keys import Keys

GENERAL_RULES = Path(__file__).parents[1] / "rules"


def user_rules_folder() -> Path:
    return config_folder() / "rules"


def load_rulebook() -> Rulebook:
    """A user's or a plug-in's bad file is left out and reported in `problems`, and the other rules stand."""
    paths = _yaml_files(user_rules_folder())
    if not paths:
        return _installed_rulebook()
    installed, problems = _installed_files()
    files, problems = list(installed), list(problems)
    for path in paths:
        with noting_problem(path, problems):
            files.append(read_rule_file(path, _known_trainers(), earlier=files))
    return _rulebook_of(files, problems)


@cache
def _installed_rulebook() -> Rulebook:
    return _rulebook_of(*_installed_files())


@cache
def _installed_files() -> tuple[list[RuleFile], list[RuleFileError]]:
    files, problems = list(bundled_files()), list(log_format_problems())
    for folder in (folder for folder in trainer_folders() if folder.parent != BUNDLED):
        if os.path.lexists((keys := Keys(folder)).path):
            with noting_problem(keys.path, problems):
                files.append(RuleFile([], keys.settings))
        for path in _yaml_files(folder / "rules"):
            with noting_problem(path, problems):
                files.append(read_rule_file(path, _known_trainers(), _family_in(folder), files))
    return files, problems


def _rulebook_of(files: Sequence[RuleFile], problems: Sequence[RuleFileError] = ()) -> Rulebook:
    settings: dict[str, dict[str, tuple[str, ...]]] = {}
    for file in files:
        for trainer, keys in file.settings.items():
            settings.setdefault(trainer, {}).update(keys)
    return Rulebook(rules_in(files).values(), settings, Phases(all_log_formats()), problems)


@cache
def bundled_files() -> tuple[RuleFile, ...]:
    own = [folder for folder in trainer_folders() if folder.parent == BUNDLED]
    forks = {Path(log_format.folder) for log_format in all_log_formats() if log_format.fork_of}
    of_forks = {path: _family_in(folder) for folder in own if folder in forks for path in _yaml_files(folder / "rules")}
    others = {
        path: _family_in(folder) for folder in own if folder not in forks for path in _yaml_files(folder / "rules")
    }
    general: dict[Path, tuple[str, ...]] = dict.fromkeys(_yaml_files(GENERAL_RULES), ())
    trainers = _known_trainers()
    keys = [each for folder in own if (each := Keys(folder)).path.is_file()]

    def read() -> tuple[RuleFile, ...]:
        files: dict[Path, RuleFile] = {}
        for path, family in {**general, **others, **of_forks}.items():  # A fork may name its parent's rules.
            files[path] = read_rule_file(path, trainers, family, list(files.values()))
        # A later rule wins a tie. In a log whose trainer is unknown, that should be the parent's.
        return (
            *(RuleFile([], each.settings) for each in keys),
            *(files[path] for path in general),
            *(replace(files[path], extended=[]) for path in of_forks),
            *(files[path] for path in others),
            *(RuleFile([], {}, files[path].extended) for path in of_forks),
        )

    return cached([*general, *others, *of_forks, *(each.path for each in keys)], read)


def _family_in(folder: Path) -> tuple[str, ...]:
    signed = (name for log_format in all_log_formats() if log_format.folder == str(folder) for name in log_format.signs)
    return tuple(dict.fromkeys((*signed, *trainer_folders()[folder])))


def _known_trainers() -> list[str]:
    """A broken plug-in's name is among them, so that it takes no other file down with it."""
    return list(
        dict.fromkeys((*(name for log_format in all_log_formats() for name in log_format.signs), *trainer_names()))
    )


def _yaml_files(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if path.suffix.lower() in (".yaml", ".yml"))
    except OSError:
        return []
