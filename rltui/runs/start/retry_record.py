"""What the supervisor must know of a launch to repeat it safely: the files that it reads, and those that it deletes."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from rltui.agent.storage.records import Record
from rltui.launchfile.launch import Launch
from rltui.launchfile.launchers import invocation
from rltui.planning.plan import Plan
from rltui.planning.workbench import Workbench
from rltui.runs.script.deletions import deletions_of
from rltui.runs.script.possible_commands import Rehearsal, rehearse
from rltui.runs.start.sending import Shipment

_CODE_OR_CONFIG = re.compile(r"""[^\s=,:'"\[\]]+\.(?:py|ya?ml|toml|sh|jinja2?)(?![\w.])""")


def retry_record(workbench: Workbench, rehearsal: Rehearsal, shipment: Shipment) -> Record:
    plan, launch = workbench.plan, workbench.launch
    again = rehearse_rerun(plan) if plan.needs.checkpoints else rehearsal
    python_path = launch.known_exports.get("PYTHONPATH", workbench.facts.environment.get("PYTHONPATH", ""))
    roots = [launch.cwd, *map(launch.resolve, filter(None, python_path.split(":")))]
    own = [launch.path] if shipment.opens_itself and launch.kind == "script" else []
    # The shell reads a private copy of the script, and the job writes the other files anew each time.
    ignored = {launch.path, *launch.generated, *rehearsal.written, *shipment.copies}
    read = [path for path in (*launch.files, *sorted(rehearsal.read), *shipment.files) if path not in ignored]
    named = [path for path in _named_files(launch, rehearsal, roots) if path not in ignored]
    return {
        "inputs": {"read_by_plan": [*own, *read], "named": named, "roots": roots},
        "deletions": [deletion.stored() for deletion in deletions_of(launch, again)],
        "avoids_its_folder": _avoids_its_folder(plan, again),
    }


def rehearse_rerun(plan: Plan) -> Rehearsal:
    """As the script would go once its checkpoint folder is there."""
    launch, need = plan.launch, plan.needs.checkpoints
    if need is None or need.folder is None:
        return rehearse(launch)
    folder, as_now = PurePosixPath(launch.resolve(need.folder)), launch.opening.exists

    def exists(path: str) -> bool:
        is_related = folder.is_relative_to(path) or PurePosixPath(path).is_relative_to(folder)
        return is_related or (as_now is not None and as_now(path))

    return rehearse(launch, exists)


def _avoids_its_folder(plan: Plan, again: Rehearsal) -> bool:
    """As with `while [ -d "out/$n" ]; do n=$((n + 1)); done`."""
    folder = plan.needs.checkpoints.folder if plan.needs.checkpoints else None
    naming = [word.text for word in plan.launch.words if folder and word.text.endswith(folder)]
    given = [word.text for command in again.commands if command.is_trainer for word in command.words]
    return bool(naming and given) and not set(naming) & set(given)


def _named_files(launch: Launch, rehearsal: Rehearsal, roots: list[str]) -> Iterator[str]:
    """The entry point, and code or configs that are arguments, such as a reward function."""
    if (started := invocation(launch.words)) and started.is_module:
        module = started.target.replace(".", "/")
        yield from (posixpath.join(root, module + ending) for root in roots for ending in (".py", "/__main__.py"))
    for command in rehearsal.commands:
        if command.is_trainer or command.name.startswith("python"):
            names = (name for word in command.words for name in _CODE_OR_CONFIG.findall(word.text))
            yield from (posixpath.normpath(posixpath.join(command.cwd, name)) for name in names)
