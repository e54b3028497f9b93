"""The entry point and environment that carry a script to a Ray cluster."""

from __future__ import annotations

import os
import posixpath
import re
import shlex
from base64 import b64encode
from collections.abc import Mapping

from rltui.agent.records import Record
from rltui.findings import InputError
from rltui.launchfile.launch import Launch
from rltui.runs.staging import Staged

LARGEST_VARIABLE_BYTES = 128_000
_MACHINE_VARIABLES = re.compile(
    r"HOME|USER|LOGNAME|SHELL|PWD|OLDPWD|HOSTNAME|TMPDIR|PATH|PYTHONPATH|LD_\w+|CUDA_(?:HOME|VISIBLE_DEVICES)"
    r"|VIRTUAL_ENV|(?:CONDA|SSH|XDG|RAY_AUTH)_\w+|RAY_(?:API_SERVER_)?ADDRESS"
)


def ray_submission(launch: Launch, staged: Staged, environment: Mapping[str, str]) -> Record:
    """Of this machine's environment only what the script names goes along, since a dashboard may show it to others."""
    named = set(re.findall(r"\$\{?(?:oc\.env:)?(\w+)", "\n".join(launch.files.values())))
    inherited = {name: environment[name] for name in named & set(environment) if not _MACHINE_VARIABLES.fullmatch(name)}
    variables = {"PYTHONUNBUFFERED": "1", **inherited, **launch.variables}
    # In a variable, it is on no command line. Encoded, Ray can't expand the `$NAME` in it, as it does in every value.
    encoded = b64encode(os.fsencode(_start_up_script(staged, variables))).decode()
    if len(encoded) > LARGEST_VARIABLE_BYTES:
        raise InputError("--ray takes a script of up to 90 kB. Move part of it to a file that it sources.")
    entrypoint = ["bash", "-c", 'eval "$(printenv RLTUI_START | base64 -d)"', posixpath.basename(staged.path)]
    return {"entrypoint": shlex.join(entrypoint), "variables": {**variables, "RLTUI_START": encoded}}


def _start_up_script(staged: Staged, variables: Mapping[str, str]) -> str:
    folder, path = shlex.quote(staged.folder), shlex.quote(staged.path)
    steps = (
        "unset RLTUI_START",
        *(f"export {shlex.quote(f'{name}={text}')}" for name, text in variables.items() if "$" in text),
        'export RLTUI_START_FOLDER="$PWD"',
        'rltui_stage="$(mktemp -d)"',
        """trap 'rm -rf "$rltui_stage"' EXIT""",
        'cd "$rltui_stage"',
        f"mkdir -p {folder} {shlex.quote(posixpath.dirname(staged.path))}",
        f"printf %s {shlex.quote(os.fsdecode(staged.data))} >{path}",
        f"cd {folder}",
        shlex.join(staged.command),
    )
    return " && ".join(steps)
