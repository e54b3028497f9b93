"""Launch files to offer when the user names none: those in a folder, and the bundled examples."""

from __future__ import annotations

import os
import re
import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from rltui.bundled import bundled_folder
from rltui.findings import InputError
from rltui.trainers.launch_data import launch_signs

DEEPEST = 3
MOST_FILES_READ = 400
MOST_FOLDERS_LISTED = 200
_SUFFIXES = (".sh", ".bash", ".sbatch", ".slurm")
_SKIPPED = frozenset({"node_modules", "site-packages", "wandb", "checkpoints", "venv", "__pycache__"})
_COMMON_LAUNCHES = r"\bmain_(?:ppo|dapo)|run_grpo|(?:grpo|ppo|rloo)\w*\.py|accelerate launch"


def launch_scripts(folder: Path, most: int = 50) -> list[Path]:
    """Shallowest first, from a search that stays quick in any folder."""
    candidates = islice(_shell_scripts(folder), MOST_FILES_READ)
    signs = "|".join(map(re.escape, launch_signs()))
    launches = re.compile(rf"{_COMMON_LAUNCHES}|^[^#\n]*?(?:{signs})".encode(), re.MULTILINE)
    return list(islice((script for script in candidates if _holds(script, launches)), most))


def example_names() -> list[str]:
    return sorted(script.parent.name for script in bundled_folder("examples").glob("*/train.sh"))


def copy_example(name: str, folder: Path) -> Path:
    """Copies it to a new folder inside `folder`, so that it can be edited, and returns its script."""
    if name not in example_names():
        raise InputError(f"There is no example called {name!r}. Choose from {', '.join(example_names())}.")
    copy = folder / f"{name}-example"
    try:
        if not copy.exists():
            shutil.copytree(bundled_folder("examples") / name, copy, ignore=shutil.ignore_patterns("__pycache__"))
    except OSError as error:
        raise InputError(f"The example can't be copied to {copy}: {error.strerror}. Try another folder.") from None
    return copy / "train.sh"


def _shell_scripts(top: Path) -> Iterator[Path]:
    folders = deque([(top, 0)])
    for _ in range(MOST_FOLDERS_LISTED):
        if not folders:
            return
        folder, depth = folders.popleft()
        with suppress(OSError), os.scandir(folder) as listing:
            for entry in sorted(islice(listing, 2000), key=lambda entry: entry.name):
                if entry.name.endswith(_SUFFIXES) and entry.is_file():
                    yield Path(entry.path)
                elif depth < DEEPEST and entry.name[0] != "." and entry.name not in _SKIPPED and entry.is_dir():
                    folders.append((Path(entry.path), depth + 1))


def _holds(script: Path, pattern: re.Pattern[bytes]) -> bool:
    with suppress(OSError), script.open("rb") as file:
        return bool(pattern.search(file.read(65536)))
    return False
