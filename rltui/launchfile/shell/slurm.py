"""What sbatch's options ask for, and the SLURM_ variables that follow from them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from rltui.launchfile.command import Allocation
from rltui.launchfile.shell.context import ShellContext
from rltui.launchfile.shell.sbatch_options import components, directives, last_value
from rltui.launchfile.shell.text import Gap, Source, Text
from rltui.launchfile.shell.wrappers import option_values

USUAL_GPUS_PER_NODE = 8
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


def enter_allocation(
    shell: ShellContext, script: Source | None, command_line: Sequence[Text] = (), *, is_submitted: bool = True
) -> None:
    """A script that isn't known to go to sbatch is taken to, if it has #SBATCH lines."""
    if not is_submitted and not (script and next(directives(script), None)):
        return
    parts = components(script, command_line, shell.variables.scalar)
    # The script itself runs in the first part of a heterogeneous job.
    options, first = parts[0], _allocation(parts[0])
    values = {**_variables(options, first), "SLURM_SUBMIT_DIR": Text(shell.state.cwd)}
    shell.state.scheduler = {name: value for name, value in values.items() if name not in shell.reading.supplied}
    allocation = replace(
        _together([first, *map(_allocation, parts[1:])]),
        output=last_value(options, "--output", "-o"),
        options=tuple(word.text for word in options),
    )
    shell.state.surroundings = replace(shell.state.surroundings, allocation=allocation)
    folders = option_values(options, "--chdir", "-D")
    if is_submitted and folders and not folders[-1].gaps:
        shell.state.cwd = shell.state.resolve(folders[-1].text)


def _variables(options: Sequence[Text], allocation: Allocation) -> dict[str, Text]:
    values: dict[str, Text] = {}
    for names, variables in _VARIABLES.items():
        for value in option_values(options, *names):
            values |= dict.fromkeys(variables, value)
    nodes, node_variables = allocation.nodes, _VARIABLES["--nodes", "-N"]
    if nodes is None:
        values |= {name: Text(f"${name}", gaps=(Gap(name),)) for name in node_variables}
    elif last_value(options, "--nodes", "-N") != str(nodes):
        values |= dict.fromkeys(node_variables, Text(str(nodes)))
    if allocation.gpus_per_node:
        values["SLURM_GPUS_ON_NODE"] = Text(str(allocation.gpus_per_node))
    if nodes and (tasks := _count(last_value(options, "--ntasks-per-node"))):
        values.setdefault("SLURM_NTASKS", Text(str(nodes * tasks)))
    values |= {name: Text(f"${name}", gaps=(Gap(name),)) for name in _SET_WHEN_IT_STARTS}
    return values | dict.fromkeys(("SLURM_PROCID", "SLURM_NODEID", "SLURM_LOCALID"), Text("0"))


def _allocation(options: Sequence[Text]) -> Allocation:
    nodes = _nodes(options)
    gpu_type, gpus = _gpus_per_node(options, nodes)
    return Allocation(nodes, gpus, gpu_type)


def _together(parts: Sequence[Allocation]) -> Allocation:
    """The nodes that have GPUs. Where those differ, nothing says which of them train."""
    parts = [part for part in parts if part.gpus_per_node] or parts
    counts, types = {part.gpus_per_node for part in parts}, {part.gpu_type for part in parts}
    nodes = sum(part.nodes or 0 for part in parts) if all(part.nodes for part in parts) else None
    return Allocation(nodes, counts.pop() if len(counts) == 1 else None, types.pop() if len(types) == 1 else None)


def _count(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch(r"[1-9][0-9]{0,5}", text) else None


def _nodes(options: Sequence[Text]) -> int | None:
    """None where Slurm chooses."""
    if (asked := last_value(options, "--nodes", "-N")) is not None:
        least, _, most = asked.partition("-")
        return _count(least) if most in ("", least) else None
    if (asked := last_value(options, "--ntasks", "-n")) is not None:
        tasks, on_each = _count(asked), _count(last_value(options, "--ntasks-per-node"))
        return -(-tasks // on_each) if tasks and on_each else 1 if tasks == 1 else None
    gpus = _count((last_value(options, "--gpus", "-G") or "").rpartition(":")[2])
    return None if gpus and gpus > USUAL_GPUS_PER_NODE else 1


def _gpus_per_node(options: Sequence[Text], nodes: int | None) -> tuple[str | None, int | None]:
    tasks = _count(last_value(options, "--ntasks-per-node")) or (
        nodes and (_count(last_value(options, "--ntasks", "-n")) or nodes) / nodes
    )
    whole_job = nodes and 1 / nodes
    shares = {"--gres": 1.0, "--gpus-per-node": 1.0, "--gpus-per-task": tasks, "--gpus": whole_job, "-G": whole_job}
    # From the last, so that the command line beats an #SBATCH line that asks in another way.
    for name in dict.fromkeys(word.text.partition("=")[0] for word in reversed(options)):
        request = (last_value(options, name) or "") if name in shares else ""
        if name == "--gres":
            gpus = (each.removeprefix("gres:") for each in request.split(","))
            request = next((each[4:] or "1" for each in gpus if each == "gpu" or each.startswith("gpu:")), "")
        if (match := _GPUS.fullmatch(request)) and (share := shares[name]):
            wanted = last_value(options, "--constraint", "-C") or ""
            model = re.search(r"(?i)\b(?:[abhlv]|g[bh])\d{2,3}[\w-]*", wanted)
            return match[1] or (model[0] if model else None), round(int(match[2]) * share) or None
    return None, None
