"""What a run records of its dealings with Ray. Variables are kept by name: the agent reads them as it submits."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath

from rltui.agent.cluster import ray_credentials
from rltui.agent.cluster.ray_exports import OF_ONE_PROCESS
from rltui.agent.secrecy.known_secrets import is_secret
from rltui.agent.storage.records import Record
from rltui.facts.interpreter import Interpreter
from rltui.launchfile.launch import Launch
from rltui.launchfile.uses import Uses
from rltui.planning.workbench import Workbench
from rltui.runs.start.staging import Staged

_MACHINE_VARIABLES = re.compile(
    r"HOME|USER|LOGNAME|SHELL|PWD|OLDPWD|HOSTNAME|TMPDIR|PATH|PYTHONPATH|LD_\w+|CUDA_(?:HOME|VISIBLE_DEVICES)"
    r"|VIRTUAL_ENV|(?:CONDA|SSH|XDG|RAY_AUTH)_\w+|RAY_(?:API_SERVER_)?ADDRESS|_|SHLVL|BASH_ENV"
)


def ray_submission(workbench: Workbench, staged: Staged, shipped: Iterable[str]) -> Record:
    """Of this machine only what the launch uses goes along, since a dashboard may show it to others."""
    plan = workbench.plan
    launch, needs = plan.launch, plan.needs
    uses = Uses(launch)
    variables = uses.variables()
    inputs = [*(model.path for model in needs.models), *(path for data in needs.data for path in data.paths)]
    settings = [value for value in plan.config.values.values() if isinstance(value, str)]
    existing = partial(workbench.host.call, "cluster.ray_upload.existing", root=launch.opening.cwd)
    return {
        "script": staged.path,
        "inherited": sorted(name for name in variables if not _MACHINE_VARIABLES.fullmatch(name)),
        "exports": dict(_portable_exports(launch, variables, uses.set_outright())),
        "used": [*existing(paths=_relative(launch, uses.paths(settings))), *_relative(launch, shipped)],
        "inputs": existing(paths=_relative(launch, map(launch.resolve, inputs))),
    }


def ray_client(launch: Launch, interpreter: Interpreter | None) -> Record:
    """Where rltui's own client finds Ray, and the token that the launch gives its client."""
    holders = {value: name for name, value in launch.opening.environment.items()}
    given = {name: text for name, text in launch.known_exports.items() if name in ray_credentials.VARIABLES}
    return {
        "python": interpreter and interpreter.path,
        "inherited": {name: holders[text] for name, text in given.items() if text in holders},
        "variables": {name: text for name, text in given.items() if text not in holders},
    }


def _portable_exports(launch: Launch, used: set[str], outright: set[str]) -> Iterator[tuple[str, str]]:
    """Those whose values owe nothing to this machine. `agent.cluster.ray_exports` corrects them and adds the rest."""
    local = [launch.opening.cwd, *filter(None, (launch.opening.environment[name] for name in used))]
    for name, word in launch.env.items():
        if name not in outright:  # The node may have a value of its own.
            continue
        is_local = _MACHINE_VARIABLES.fullmatch(name) or OF_ONE_PROCESS.fullmatch(name) or "$" in word.text
        if not (word.unknowns or is_local or is_secret(name, word.text) or any(text in word.text for text in local)):
            yield name, word.text


def _relative(launch: Launch, paths: Iterable[str]) -> list[str]:
    """Those in the working folder."""
    root = launch.opening.cwd
    inside = (posixpath.relpath(path, root) for path in paths if PurePosixPath(path).is_relative_to(root))
    return sorted(set(inside) - {"."})
