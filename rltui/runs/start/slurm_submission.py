"""The batch script that carries a launch to Slurm, and what a run records of its dealings with Slurm.

sbatch runs a copy from its spool folder, where `$0` leads nowhere. So it is given the script's #SBATCH lines, and then
commands that rebuild the staged script on the node and become it.
"""

from __future__ import annotations

import os
import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from rltui.agent.cluster.slurm_output import NOTE_THE_START
from rltui.agent.cluster.unpack_commands import unpacking_steps
from rltui.agent.storage.records import Record
from rltui.findings import InputError
from rltui.launchfile.launch import Launch
from rltui.launchfile.shell.sbatch_options import HEADER, components, last_value
from rltui.launchfile.shell.text import Source, Text
from rltui.runs.options import RunOptions
from rltui.runs.start.staging import STAGE, Staged, stage_script

# The shell has the script open by now. A trap makes it outlast the command that it waits for, which may be saving.
_PREAMBLE = b"""rm -rf -- "$RLTUI_STAGE"; unset RLTUI_STAGE; trap 'trap - TERM; kill $$' TERM; """
_OTHER_INTERPRETER = re.compile(rb"#!(?![^\n]*\b(?:ba|da|z|k)?sh\b)")


def stage_for_slurm(
    launch: Launch, script: bytes, path: str, workdir: str, args: Sequence[str], sbatch_options: Sequence[str]
) -> Staged:
    options, name = _options(launch, sbatch_options), posixpath.basename(path)
    if {"--wait", "-W"} & {word.text for word in options}:
        raise InputError("rltui does the waiting itself. Leave out sbatch's --wait.")
    if not _OTHER_INTERPRETER.match(script):
        staged = stage_script(script, path, _folder(options, workdir), args, folder_moves=False)
        asks_slurm = any("Command=" in text for text in launch.files.values())
        preamble = _PREAMBLE + (_true_command(path) if asks_slurm else b"")
        script = _batch_script(script, replace(staged, data=preamble + staged.data))
    return Staged(STAGE, f"{STAGE}/{name}", script, (name,))


def slurm_record(launch: Launch, run_options: RunOptions) -> Record | None:
    """What the agent must know of sbatch's options, whether rltui or the script calls it."""
    if run_options.slurm:
        options = _options(launch, run_options.sbatch_options)
    elif launch.allocation and launch.submission:
        options = [Text(word) for word in launch.allocation.options]
    elif script := next((text for text in launch.files.values() if "\n#SBATCH" in text), None):
        options = components(Source("file", "", script), (), lambda name: None)[0]  # It starts no known program.
    else:
        return None
    name = last_value(options, "--job-name", "-J") or (posixpath.basename(launch.path) if run_options.slurm else "%x")
    user = launch.opening.environment.get("USER", "%u")
    given = filter(None, (last_value(options, "--output", "-o"), last_value(options, "--error", "-e")))
    folder = _folder(options, launch.opening.cwd)
    return {
        "outputs": [posixpath.join(folder, path.replace("%x", name).replace("%u", user)) for path in given],
        "open_mode": last_value(options, "--open-mode"),
        "export": last_value(options, "--export"),
    }


def _options(launch: Launch, command_line: Sequence[str]) -> list[Text]:
    environment = {**launch.opening.environment, **launch.variables}
    script = Source("file", launch.path, launch.files[launch.path])
    return components(script, [Text(word) for word in command_line], lambda name: Text(environment.get(name, "")))[0]


def _folder(options: Sequence[Text], workdir: str) -> str:
    return posixpath.normpath(posixpath.join(workdir, last_value(options, "--chdir", "-D") or "."))


def _true_command(path: str) -> bytes:
    """Scripts that know of the spool folder read their own path from `scontrol show job`, which has the run's copy."""
    name = re.sub(r"[][\\|.*^$]", r"\\\g<0>", posixpath.basename(path))
    original = re.sub(r"[\\|&]", r"\\\g<0>", path)
    rule = shlex.quote(f"s|Command=.*/{STAGE}/{name}|Command={original}|")
    real = 'command scontrol "$@"'
    return os.fsencode(f'scontrol() {{ case "$*" in *show\\ job*) {real} | sed {rule} ;; *) {real} ;; esac; }}; ')


def _batch_script(script: bytes, staged: Staged) -> bytes:
    header = HEADER.match(os.fsdecode(script.removeprefix(b"\xef\xbb\xbf")))
    comments = [line for line in (header[0] if header else "").splitlines() if not line.startswith("#!")]
    steps = unpacking_steps(staged.folder, staged.path, staged.data)
    # With exec, a signal that Slurm sends to the batch script alone reaches the user's traps.
    start = " && ".join([*steps, "export RLTUI_STAGE", f"exec {shlex.join(staged.command)}"])
    return os.fsencode("\n".join(["#!/bin/bash", *comments, NOTE_THE_START, start, ""]))
