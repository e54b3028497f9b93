"""Compare the command that rltui reads from each launch script with the one that real bash builds.

    python -m scripts.accuracy.compare_argv ORACLE FOLDER...

ORACLE is a command that takes a script's path and prints the trainer's argv as a JSON list, or fails when it sees no
launch. It is taken to print DATE for `date`, and nothing for any other program that it doesn't run.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rltui.findings import InputError
from rltui.launchfile.launch import Launch
from rltui.launchfile.opening import open_launch

RL_LAUNCH = re.compile(r"main_(?:ppo|dapo)|train_ppo|(?:grpo|ppo|rloo)\w*\.py|run_grpo|train_prompts|rl_example")


def launch_scripts(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.absolute().rglob("*")):
        is_script = path.suffix in (".sh", ".slurm", ".sbatch") and path.is_file()
        if is_script and RL_LAUNCH.search(path.read_text(errors="replace")):
            yield path


def read(path: str) -> bytes | None:
    try:
        return Path(path).read_bytes()
    except OSError:
        return None


def opened(script: Path, folder: Path, variables: dict[str, str]) -> Launch:
    environment = {"HOME": os.environ["HOME"]}
    return open_launch(
        str(script),
        script.read_bytes(),
        variables=variables,
        environment=environment,
        cwd=str(folder),
        read=read,
        exists=os.path.exists,
    )


def with_unknowns_supplied(script: Path, folder: Path) -> Launch:
    variables = {"date": "DATE"}
    while missing := set((launch := opened(script, folder, variables)).unknowns) - set(variables):
        variables |= dict.fromkeys(missing, "")
    return launch


def oracle_argv(oracle: str, script: Path, folder: Path) -> list[str] | None:
    result = subprocess.run([*shlex.split(oracle), str(script)], cwd=folder, capture_output=True, text=True)
    return json.loads(result.stdout) if result.returncode == 0 else None


def differs_only_in_folder(ours: list[str], expected: list[str], script: Path, folder: Path) -> bool:
    """An oracle that disables `cd` can't work out `$(cd "$(dirname "$0")" && pwd)`."""
    places = [str(parent) for parent in script.parents if parent.is_relative_to(folder)]
    return len(ours) == len(expected) and all(
        word == other or re.sub("/+", "/", other) in (word.replace(place, "") for place in places)
        for word, other in zip(ours, expected, strict=True)
    )


def compare(oracle: str, script: Path, folder: Path) -> Iterator[str]:
    """What to count the script as. Prints whatever needs a look."""
    try:
        launch = opened(script, folder, {})
    except InputError as error:
        print(f"refused {script}: {error}")
        return
    yield "opened"
    for finding in launch.findings:
        if finding.severity == "error":
            print(f"error {script}: {finding.title}")
            yield "errors"
    expected = oracle_argv(oracle, script, folder)
    if expected is None:
        return
    yield "compared"
    ours = list(with_unknowns_supplied(script, folder).argv)
    if ours == expected:
        yield "equal"
    elif differs_only_in_folder(ours, expected, script, folder):
        yield "equal but for the script's folder"
    else:
        print(f"differs {script}")
        print("    bash: ", [word for word in expected if word not in ours][:3], len(expected))
        print("    rltui:", [word for word in ours if word not in expected][:3], len(ours))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("oracle")
    parser.add_argument("folders", nargs="+", type=Path)
    arguments = parser.parse_args()
    total: Counter[str] = Counter()
    for folder in arguments.folders:
        counts: Counter[str] = Counter()
        for script in launch_scripts(folder):
            counts.update(["scripts", *compare(arguments.oracle, script, folder.absolute())])
        print(f"{folder.name}: {dict(counts)}")
        total += counts
    print(f"all: {dict(total)}")


if __name__ == "__main__":
    main()
