"""Make the bundled tables of TRL's keys, defaults and traits, of transformers' TrainingArguments, and of X-R1.

    python -m scripts.tables.make_trl_tables TRL_REPO X_R1_REPO WHEELS

Every TRL tag from 0.14 is read. WHEELS is a folder of transformers wheels, and of TRL wheels newer than the tags,
as `pip download --no-deps` leaves them. With no transformers wheel there, that table stays as it is.
"""

from __future__ import annotations

import argparse
import ast
import re
import zipfile
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from packaging.version import Version

from rltui.trainers.kit.layers.python_call import PythonFile
from rltui.trainers.kit.schemas.dataclasses import Classes, Module, joined
from rltui.trainers.kit.traits import ReadSource
from rltui.trainers.source import ReleaseTable
from rltui.trainers.trl.program import LIBRARIES
from rltui.trainers.trl.releases import table_path
from rltui.trainers.trl.script_traits import read_script_traits
from rltui.trainers.trl.traits import CONFIG_CLASSES, class_entries, describe, traits_in
from scripts.git_releases import git, releases


def git_reader(repo: Path, ref: str) -> ReadSource:
    return cache(lambda path: git(repo, "show", f"{ref}:{path}"))


def wheel_readers(folder: Path, name: str) -> dict[str, ReadSource]:
    def reader(wheel: zipfile.ZipFile) -> ReadSource:
        return lambda path: wheel.read(path).decode() if path in wheel.NameToInfo else None

    return {path.name.split("-")[1]: reader(zipfile.ZipFile(path)) for path in folder.glob(f"{name}-*.whl")}


def oldest_first(readers: dict[str, ReadSource]) -> dict[str, ReadSource]:
    return dict(sorted(readers.items(), key=lambda pair: Version(pair[0])))


def trl_readers(repo: Path, wheels: Path) -> dict[str, ReadSource]:
    tagged = {tag: git_reader(repo, f"v{tag}") for tag in releases(repo, "0.14")}
    return oldest_first(wheel_readers(wheels, "trl") | tagged)


def x_r1_entries(trl: Path, read: ReadSource) -> dict[str, Any]:
    """The fields of the TRL commit that X-R1 pins, with its own script and trainer."""
    pinned = re.findall(r"trl\.git@(\w+)", read("requirements.txt") or "")[0]
    entries = {name: value for name, value in describe(git_reader(trl, pinned), "grpo").items() if ":" not in name}
    script = ast.parse(read("src/x_r1/grpo.py") or "")
    traits = read_script_traits(PythonFile(script))
    classes = Classes(lambda path: read(f"src/x_r1/{path}"), LIBRARIES)
    own = joined(classes.lineage(name, Module(script)) for name in traits.parsed)
    entries = {name: value for name, value in entries.items() if not name.startswith("GRPOScriptArguments.")}
    entries |= {f"GRPO{name}": value for name, value in entries.items() if name.startswith("ScriptArguments.")}
    entries |= {f"GRPOScriptArguments.{key}": field.to_json() for key, field in own.fields.items()}
    entries |= {f"grpo:{trait}": True for trait in traits_in(read("src/x_r1/x_grpo_trainer.py") or "")}
    return entries | {"grpo script": asdict(traits)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("trl", "x_r1", "wheels"):
        parser.add_argument(name, type=Path)
    paths = parser.parse_args()
    trl = {
        version: {name: value for algorithm in CONFIG_CLASSES for name, value in describe(read, algorithm).items()}
        for version, read in trl_readers(paths.trl, paths.wheels).items()
    }
    transformers = {
        version: class_entries([read("transformers/training_args.py")], ["TrainingArguments"])
        for version, read in oldest_first(wheel_readers(paths.wheels, "transformers")).items()
    }
    commit = (git(paths.x_r1, "rev-parse", "--short=7", "HEAD") or "").strip()
    x_r1 = {commit: x_r1_entries(paths.trl, git_reader(paths.x_r1, commit))}
    for name, by_release in (("trl", trl), ("transformers", transformers), ("x_r1", x_r1)):
        if by_release:
            ReleaseTable.of(by_release).write(table_path(name))


if __name__ == "__main__":
    main()
