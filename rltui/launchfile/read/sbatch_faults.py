"""What goes wrong when the user, rather than rltui, gives a script to sbatch."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from rltui.findings import Finding, Fix
from rltui.launchfile.read.evaluation import Evaluation

_FINDS_OWN_FOLDER = re.compile(
    r"^[^#\n]*?(?:\b(?:dirname|realpath|readlink)\b[^#\n$]*\$\{?(?:0|BASH_SOURCE)|\$\{(?:0|BASH_SOURCE(?:\[0\])?)%)",
    re.MULTILINE,
)
_KNOWS_OF_THE_COPY = re.compile(r"^[^#\n]*(?:SLURM_SUBMIT_DIR|scontrol\s+show\s+job)", re.MULTILINE)


def sbatch_findings(evaluation: Evaluation) -> Iterator[Finding]:
    for path in _given_to_sbatch(evaluation):
        text = evaluation.texts[path]
        if (match := _FINDS_OWN_FOLDER.search(text)) and not _KNOWS_OF_THE_COPY.search(text):
            yield Finding(
                "sbatch-runs-a-copy",
                "warning",
                "cluster",
                f"Under sbatch, {posixpath.basename(path)} won't find its own folder",
                "sbatch runs a copy from Slurm's spool folder, so $0 and BASH_SOURCE lead there.",
                file=path,
                line=text.count("\n", 0, match.end()) + 1,
                fixes=(
                    Fix("Submit that script with rltui run --slurm, which keeps them true"),
                    Fix("Use $SLURM_SUBMIT_DIR, the folder that sbatch was called in"),
                ),
                sources=("https://slurm.schedmd.com/sbatch.html",),
            )


def _given_to_sbatch(evaluation: Evaluation) -> Iterator[str]:
    launch = evaluation.launch
    commands = [command.split() for command in evaluation.reading.started if "sbatch " in command]
    named = {posixpath.basename(word) for words in commands if words[0].endswith("sbatch") for word in words}
    for path, text in evaluation.texts.items():
        if path != launch.path:
            yield from [path] if posixpath.basename(path) in named else []
        elif launch.opening.sbatch is None and launch.kind == "script" and "\n#SBATCH" in text:
            yield path
