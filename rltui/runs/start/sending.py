"""Gets a launch's files to its job when the host's own copies are missing or differ."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from rltui.findings import InputError
from rltui.hosts.host import Host
from rltui.launchfile import saving
from rltui.launchfile.disk import decode
from rltui.launchfile.launch import Launch
from rltui.launchfile.read import reading
from rltui.planning.workbench import Workbench
from rltui.runs.script.possible_commands import Rehearsal
from rltui.runs.script.side_effects import HIDDEN, effect_of_copies, use_of_own_file


class SaveFirstError(InputError):
    """The unsaved edits can't reach the job as they are. Nothing was started."""


@dataclass(frozen=True)
class Shipment:
    script: bytes
    args: tuple[str, ...]
    files: Mapping[str, bytes]
    """What must be on the host while the job runs. No file that is there is ever replaced."""
    copies: Mapping[str, str]
    """For each file that differs from the host's, the hidden copy that stands in for it."""
    opens_itself: bool


def prepare_shipment(workbench: Workbench, rehearsal: Rehearsal, run_id: str, script_path: str) -> Shipment:
    """A file that differs goes beside the original, where its relative includes still work, under another name."""
    launch, host = workbench.launch, workbench.host
    configs = {path: saving.encoded(launch, path) for path in used_files(workbench, rehearsal)}
    on_host = {path: _read(host, path) for path in configs}
    wanted, copies = dict(configs), {}
    words = [saving.runnable(launch), *map(os.fsencode, launch.args)]
    # Pointing one file at a copy makes it differ too.
    while differing := [path for path in wanted if on_host[path] not in (None, wanted[path]) and path not in copies]:
        path = differing[0]
        folder, name = posixpath.split(path)
        copies[path] = posixpath.join(folder, f"{HIDDEN}{run_id}-{name}")
        before = [*words, *wanted.values()]
        words = [_renamed(word, name, copies[path]) for word in words]
        wanted = {each: data if each == path else _renamed(data, name, copies[path]) for each, data in wanted.items()}
        if [*words, *wanted.values()] == before or sum(posixpath.basename(other) == name for other in wanted) > 1:
            raise _refusal(workbench, f"The job can't be pointed at a changed copy of {name}", path)
    files = {copies.get(path, path): data for path, data in wanted.items()}
    script, args = words[0], tuple(map(os.fsdecode, words[1:]))
    if copies and (effect := effect_of_copies(launch, rehearsal, as_shipped(launch, script, args, files), copies)):
        raise _refusal(workbench, effect, next(iter(copies)))
    if place := use_of_own_file(launch, rehearsal):
        if _read(host, script_path) not in (None, script):
            problem = f"{place} opens the script's own file, which differs from what would run"
            raise _refusal(workbench, problem, script_path)
        files[script_path] = script
    # What the host has too is sent all the same, since it may be there only until another run ends.
    needed = {path: data for path, data in files.items() if host.name or on_host.get(path) != data}
    return Shipment(script, args, needed, copies, opens_itself=bool(place))


def used_files(workbench: Workbench, rehearsal: Rehearsal) -> list[str]:
    """Besides the script. `launch.files` also holds what it named before an edit, and guesses at a file's place."""
    launch, trainer = workbench.launch, workbench.facts.trainer
    others = [path for path in launch.files if path != launch.path and path not in launch.generated]
    if not others:
        return []
    disk = launch.opening.disk.holding({path: saving.encoded(launch, path) for path in others})
    opening = replace(launch.opening, disk=disk)
    anew = reading.reread(replace(launch, files={launch.path: launch.files[launch.path]}, opening=opening))
    named = trainer.attach_files(anew).files if trainer else anew.files
    unopened = {path for path in rehearsal.read if not any(command.mentions(path) for command in rehearsal.commands)}
    return [path for path in others if path in named and path not in unopened]


def _renamed(data: bytes, name: str, copy: str) -> bytes:
    comment_or_name = rb"(?m)(^[ \t]*#.*)|(?<![\w.$}-])" + re.escape(os.fsencode(name)) + rb"(?![\w.-])"
    return re.sub(comment_or_name, lambda match: match[1] or os.fsencode(posixpath.basename(copy)), data)


def as_shipped(launch: Launch, script: bytes, args: tuple[str, ...], files: Mapping[str, bytes]) -> Launch:
    texts = {launch.path: decode(script), **{path: decode(data) for path, data in files.items()}}
    return replace(launch, files=texts, args=args, call=None)


def _refusal(workbench: Workbench, problem: str, path: str) -> InputError:
    holder, name = workbench.files.locate(path)[0], posixpath.basename(path)
    problem = re.sub(r"^(?:line|the|a) ", lambda word: word[0].capitalize(), problem)  # A file's name stays as it is.
    if workbench.host.name and not (holder.name and workbench.dirty and workbench.can_save):
        return InputError(f"{problem}. Copy {name} to {workbench.host.name} first.")
    if not workbench.can_save:
        return InputError(f"{problem}. Put the command in a script and save your edits first.")
    return SaveFirstError(f"{problem}. Save your edits first (--write).")


def _read(host: Host, path: str) -> bytes | None:
    try:
        return host.read(path)
    except FileNotFoundError:
        return None
