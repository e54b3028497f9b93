"""The entry point and variables that carry a run's script to a Ray cluster. They hold secrets, so none is stored."""

from __future__ import annotations

import os
import pkgutil
import posixpath
import shlex
from base64 import b64encode
from typing import Iterator, Mapping

from rltui.agent.cluster.ray_upload import holds_secrets
from rltui.agent.cluster.unpack_commands import unpacking_steps, writing
from rltui.agent.dispatch import RefusalError
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import RunFolder

LARGEST_VARIABLE_BYTES = 128_000
STOP_WAIT = "RAY_JOB_STOP_WAIT_TIME_S"
DEFAULTS = {
    "PYTHONUNBUFFERED": "1",
    # Or Ray refuses a trainer that gives ray.init any variable that the job has too.
    "RAY_OVERRIDE_JOB_RUNTIME_ENV": "1",
    STOP_WAIT: "15",
}
# Scripts often replace PYTHONPATH, so bash puts the folder of ray_exports back before each command. A command may also
# replace it for itself alone, so before such a one another Python does the forwarding.
_BASH_ENV = b"""[ -z "${RLTUI_BASH_ENV-}" ] || . "$RLTUI_BASH_ENV"
trap '{ case ":${PYTHONPATH-}:" in *":${RLTUI_SITE-}:"*) ;;
  *) export PYTHONPATH="${RLTUI_SITE-}${PYTHONPATH:+:$PYTHONPATH}" ;; esac
case $BASH_COMMAND in export*) ;; *PYTHONPATH=*" "*)
  RLTUI_NEXT=$BASH_COMMAND
  RLTUI_NEXT=$(export RLTUI_NEXT; python3 "${RLTUI_SITE-}/sitecustomize.py" </dev/null) &&
  export RAY_JOB_CONFIG_JSON_ENV_VAR="$RLTUI_NEXT"; unset RLTUI_NEXT ;; esac; } 2>/dev/null' DEBUG
"""


def inherited_variables(run: Record) -> dict[str, str]:
    return {name: os.environ[name] for name in run["ray_submission"]["inherited"] if name in os.environ}


def secret_files(run: Record) -> list[str]:
    """Those that the launch reads. Ray would keep them in its cache, so they travel with the script."""
    used = run["ray_submission"]["used"]
    return [path for path in used if holds_secrets(path) and os.path.isfile(os.path.join(run["cwd"], path))]


def job_start(folder: RunFolder, run: Record) -> Record:
    submission = run["ray_submission"]
    given = {**inherited_variables(run), **run["variables"]}
    # In a variable, it is on no command line. Encoded, Ray can't expand the `$NAME` in it, as it does in every value.
    encoded = b64encode(os.fsencode(" && ".join(_steps(folder, run, given)))).decode()
    if len(encoded) > LARGEST_VARIABLE_BYTES:
        raise RefusalError("--ray takes a script of up to 90 kB. Move part of it to a file that it sources.")
    entrypoint = ["bash", "-c", 'eval "$(printenv RLTUI_START | base64 -d)"', posixpath.basename(submission["script"])]
    variables = {**DEFAULTS, **submission["exports"], **given, "RLTUI_START": encoded}
    return {"entrypoint": shlex.join(entrypoint), "variables": variables}


def _steps(folder: RunFolder, run: Record, given: Mapping[str, str]) -> Iterator[str]:
    submission = run["ray_submission"]
    # The exports were sent for the workers. The script makes them itself, and may append to what it finds.
    yield shlex.join(["unset", "RLTUI_START", *(name for name in submission["exports"] if name not in given)])
    yield from (f"export {shlex.quote(f'{name}={text}')}" for name, text in given.items() if "$" in text)
    yield from unpacking_steps(run["stage"], submission["script"], _read(folder.path(submission["script"])))
    yield 'export RLTUI_SITE="$RLTUI_STAGE/site"'
    yield 'mkdir "$RLTUI_SITE"'
    clean_up, links = [], []
    for number, path in enumerate(secret_files(run)):
        # Jobs with the same upload share its folder, so each removes only its own link.
        private, link = f'"$RLTUI_STAGE/{number}"', f'"$RLTUI_START_FOLDER"/{shlex.quote(path)}'
        links += [writing(_read(os.path.join(run["cwd"], path)), private), f'mkdir -p "$(dirname {link})"']
        links.append(f"ln -sfn {private} {link}")
        clean_up.append(f"[ ! {link} -ef {private} ] || rm -f {link}")
    yield shlex.join(["trap", "; ".join([*clean_up, 'rm -rf "$RLTUI_STAGE"']), "EXIT"])
    yield from links
    yield 'env -0 >"$RLTUI_SITE/environment"'
    source = (
        pkgutil.get_data("rltui.agent.cluster", "ray_exports.py") or b""
    )  # On another host, the agent is a zip file.
    yield writing(source, '"$RLTUI_SITE/sitecustomize.py"')
    yield writing(_BASH_ENV, '"$RLTUI_SITE/bash_env"')
    yield 'export RLTUI_BASH_ENV="${BASH_ENV-}" BASH_ENV="$RLTUI_SITE/bash_env"'
    yield 'export PYTHONPATH="$RLTUI_SITE${PYTHONPATH:+:$PYTHONPATH}"'
    yield shlex.join(run["command"])


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise RefusalError(f"Can't read {path}: {error.strerror}. Nothing was started.") from None
