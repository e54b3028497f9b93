"""Every rule in force: the general ones, each trainer's, and the user's."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from rltui.diagnosis.dialects import all_dialects
from rltui.diagnosis.matching import Rulebook
from rltui.diagnosis.rule_cache import cached
from rltui.diagnosis.rule_file import RuleFile, RuleFileError, read_rule_file
from rltui.store.folders import config_folder
from rltui.trainers.kit.keys import Keys

GENERAL_RULES = Path(__file__).parent / "rules"


def user_rules_folder() -> Path:
    return config_folder() / "rules"


def load_rulebook() -> Rulebook:
    """A user's bad file is left out and reported in `problems`, so that it never keeps a log from being read."""
    paths = _yaml_files(user_rules_folder())
    if not paths:
        return _bundled_rulebook()
    files, problems = list(bundled_files()), []
    for path in paths:
        try:
            files.append(read_rule_file(path, _trainer_names()))
        except RuleFileError as problem:
            problems.append(problem)
    return _rulebook_of(files, problems)


@cache
def _bundled_rulebook() -> Rulebook:
    return _rulebook_of(bundled_files())


def _rulebook_of(files: Sequence[RuleFile], problems: Sequence[RuleFileError] = ()) -> Rulebook:
    settings: dict[str, dict[str, tuple[str, ...]]] = {}
    for file in files:
        for trainer, keys in file.settings.items():
            settings.setdefault(trainer, {}).update(keys)
    return Rulebook((rule for file in files for rule in file.rules), settings, problems)


@cache
def bundled_files() -> tuple[RuleFile, ...]:
    folders = {GENERAL_RULES: (), **{Path(dialect.folder, "rules"): tuple(dialect.signs) for dialect in all_dialects()}}
    families = {path: family for folder, family in folders.items() for path in _yaml_files(folder)}
    trainers = _trainer_names()
    keys = [each for dialect in all_dialects() if (each := Keys(Path(dialect.folder))).path.is_file()]

    def read() -> tuple[RuleFile, ...]:
        settings = (RuleFile([], each.settings) for each in keys)
        return (*settings, *(read_rule_file(path, trainers, family) for path, family in families.items()))

    return cached([*families, *(each.path for each in keys)], read)


def _trainer_names() -> list[str]:
    return [name for dialect in all_dialects() for name in dialect.signs]


def _yaml_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix.lower() in (".yaml", ".yml"))
