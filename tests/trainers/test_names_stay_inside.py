"""A trainer's folder is the only place in the package that names it, so a third-party one lacks nothing."""

import json
import re
from pathlib import Path

import pytest
import yaml

import rltui
from rltui.trainers.folders import BUNDLED, trainer_folders

PACKAGE = Path(rltui.__file__).parent
OWN_FOLDERS = {folder: names for folder, names in trainer_folders().items() if folder.parent == BUNDLED}

EXEMPT_FOLDERS = (PACKAGE / "demo",)  # Its simulated trainer imitates a real one.
EXEMPT_LINES = {"cli/arguments.py": "rltui plan --example "}  # An example in --help.
EXEMPT_FIELDS = ("sample", "source", "sources")  # In data files: real logs, and credits.
LINKS = re.compile(r"https?://\S+")


def pattern_of(names):
    """A name with any separator or capitals, unless it is inside a word, as in `overlap`."""
    spellings = "|".join(r"[-_ ]?".join(re.split(r"[-_]", name)) for name in names)
    return re.compile(rf"(?<![a-z])(?:{spellings})(?!(?-i:[a-z]{{2}}))", re.IGNORECASE)


def texts_in(data):
    if isinstance(data, dict):
        data = [[key, value] for key, value in data.items() if key not in EXEMPT_FIELDS]
    return [text for item in data for text in texts_in(item)] if isinstance(data, list) else [str(data)]


def lines_of(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".json":
        return texts_in(json.loads(text))
    if path.suffix == ".yaml":
        return [*texts_in(yaml.load(text, yaml.CSafeLoader)), *re.findall(r"^ {0,6}#.*", text, re.MULTILINE)]
    exempt = EXEMPT_LINES.get(str(path.relative_to(PACKAGE)))
    return [line for line in text.splitlines() if not (exempt and exempt in line)]


@pytest.mark.parametrize(
    ("text", "names_one"),
    [("verl's", True), ("_VERL_KEYS", True), ("VerlRun", True), ("nemo_rl.x", True), ("overlap", False)],
)
def test_a_name_is_found_however_it_is_spelt(text, names_one):
    assert bool(pattern_of(["verl", "nemo-rl"]).search(text)) == names_one


def test_no_file_outside_the_trainers_folders_names_a_trainer():
    pattern = pattern_of(name for names in OWN_FOLDERS.values() for name in names)
    files = (path for path in PACKAGE.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    outside = [path for path in files if {*OWN_FOLDERS, *EXEMPT_FOLDERS}.isdisjoint(path.parents)]
    assert len(outside) > 100
    naming = [
        f"{path.relative_to(PACKAGE)}: {line.strip()[:100]}"
        for path in outside
        for line in lines_of(path)
        if pattern.search(LINKS.sub("", line))
    ]
    assert naming == []
