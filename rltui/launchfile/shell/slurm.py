"""What #SBATCH lines and sbatch's options ask for, and the SLURM_ variables that follow from them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.launchfile.launch import Allocation
from rltui.launchfile.shell.text import Gap, Site, Source, Text
from rltui.launchfile.shell.wrappers import option_values

if TYPE_CHECKING:
    from rltui.launchfile.shell.interpreter import Shell

_HEADER = re.compile(r"(?:[ \t]*(?:#[^\n]*)?\n)*(?:#[^\n]*)?")
_DIRECTIVE = re.compile(r"^#SBATCH[ \t]+([^#\n]*)", re.MULTILINE)
_SWITCHES = re.compile(
    r"-[WHQvOks]|--(?:wait|parsable|exclusive|hold|quiet|verbose|(?:no-)?requeue|overcommit|no-kill)"
)
_VARIABLES = {
    ("--nodes", "-N"): ("SLURM_NNODES", "SLURM_JOB_NUM_NODES"),
    ("--ntasks", "-n"): ("SLURM_NTASKS", "SLURM_NPROCS"),
    ("--ntasks-per-node",): ("SLURM_NTASKS_PER_NODE",),
    ("--cpus-per-task", "-c"): ("SLURM_CPUS_PER_TASK",),
    ("--gpus-per-node",): ("SLURM_GPUS_PER_NODE",),
    ("--gpus-per-task",): ("SLURM_GPUS_PER_TASK",),
    ("--gpus", "-G"): ("SLURM_GPUS",),
    ("--job-name", "-J"): ("SLURM_JOB_NAME",),
    ("--partition", "-p"): ("SLURM_JOB_PARTITION",),
    ("--account", "-A"): ("SLURM_JOB_ACCOUNT",),
}
_SET_WHEN_IT_STARTS = ("SLURM_JOB_ID", "SLURM_JOBID", "SLURM_JOB_NODELIST", "SLURM_NODELIST")
_GPUS = re.compile(r"(?:([\w.-]+):)??([0-9]{1,6})")


def script_position(words: Sequence[Text]) -> int:
    """Where the script is in an `sbatch` command; past the end when there is none."""
    at = 1
    while at < len(words) and words[at].text.startswith("-"):
        takes_next = re.fullmatch(r"-\w|--[\w-]+", words[at].text) and not _SWITCHES.fullmatch(words[at].text)
        at += 2 if takes_next else 1
    return min(at, len(words))


def _directives(source: Source) -> Iterator[Text]:
    header = _HEADER.match(source.text)
    for line in _DIRECTIVE.finditer(source.text, 0, header.end() if header else 0):
        for word in re.compile(r"""[^\s"']+""").finditer(source.text, *line.span(1)):
            site = Site("literal", source, *word.span(), "raw")
            yield source.backing.slice(*word.span()) if source.backing else Text(word[0], site)


def _separated(words: Sequence[Text]) -> Iterator[Text]:
    """`-N2` as `-N 2`, and `--name=` before a quoted value as `--name`."""
    for word in words:
        if re.match(r"-[A-Za-z][^=]", word.text):
            yield from (word.slice(0, 2), word.slice(2, len(word.text)))
        else:
            yield word.slice(0, len(word.text.removesuffix("=")))


def enter_allocation(
    shell: Shell, script: Source | None, command_line: Sequence[Text] = (), *, is_submitted: bool = True
) -> None:
    options = list(_separated([*(_directives(script) if script else ()), *command_line]))
    if not options:
        return
    values: dict[str, Text] = {}
    for names, variables in _VARIABLES.items():
        for value in option_values(options, *names):
            values |= dict.fromkeys(variables, value)
    if "SLURM_NNODES" not in values and "SLURM_NTASKS" not in values:
        values |= dict.fromkeys(_VARIABLES["--nodes", "-N"], Text("1"))
    nodes = _count(values.get("SLURM_NNODES"))
    if nodes is None:  # A range, or left to the scheduler.
        values |= {name: Text(f"${name}", gaps=(Gap(name),)) for name in _VARIABLES["--nodes", "-N"]}
    gpu_type, gpus = _gpus_per_node(options, values, nodes)
    if gpus:
        values["SLURM_GPUS_ON_NODE"] = Text(str(gpus))
    if nodes and (tasks := _count(values.get("SLURM_NTASKS_PER_NODE"))):
        values.setdefault("SLURM_NTASKS", Text(str(nodes * tasks)))
    values |= {name: Text(f"${name}", gaps=(Gap(name),)) for name in _SET_WHEN_IT_STARTS}
    values |= dict.fromkeys(("SLURM_PROCID", "SLURM_NODEID", "SLURM_LOCALID"), Text("0"))
    values["SLURM_SUBMIT_DIR"] = Text(shell.state.cwd)
    shell.state.scheduler = {name: value for name, value in values.items() if name not in shell.reading.supplied}
    output = next((value.text for value in reversed(option_values(options, "--output", "-o"))), None)
    allocation = Allocation(nodes, gpus, gpu_type, output)
    shell.state.surroundings = replace(shell.state.surroundings, allocation=allocation)


def _count(value: Text | None) -> int | None:
    return int(value.text) if value and re.fullmatch(r"[1-9][0-9]{0,5}", value.text) else None


def _gpus_per_node(options: list[Text], values: dict[str, Text], nodes: int | None) -> tuple[str | None, int | None]:
    resources = [each for value in option_values(options, "--gres") for each in value.text.split(",")]
    requests = [(each[4:] or "1", 1.0) for each in reversed(resources) if each == "gpu" or each.startswith("gpu:")]
    tasks = _count(values.get("SLURM_NTASKS_PER_NODE")) or (
        nodes and (_count(values.get("SLURM_NTASKS")) or nodes) / nodes
    )
    shares = {"SLURM_GPUS_PER_NODE": 1.0, "SLURM_GPUS_PER_TASK": tasks, "SLURM_GPUS": nodes and 1 / nodes}
    requests += [(values[name].text, share) for name, share in shares.items() if name in values and share]
    for request, share in requests:
        if match := _GPUS.fullmatch(request):
            wanted = " ".join(value.text for value in option_values(options, "--constraint", "-C"))
            model = re.search(r"(?i)\b(?:[abhlv]|g[bh])\d{2,3}[\w-]*", wanted)
            return match[1] or (model[0] if model else None), round(int(match[2]) * share) or None
    return None, None
