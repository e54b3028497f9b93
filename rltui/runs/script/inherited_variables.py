"""The variables that shaped a run from outside its files, as in `LR=1e-6 rltui run train.sh`."""

from __future__ import annotations

import re
from collections.abc import Mapping

from rltui.agent.secrecy.known_secrets import is_secret, mask_secrets
from rltui.facts.gpus import VISIBLE_DEVICES
from rltui.runs.script.possible_commands import Rehearsal

# These describe a login, a machine or an allocation, and a relaunch is right to have its own.
_OF_THE_SESSION = re.compile(
    r"(?:HOME|USER|LOGNAME|SHELL|SHLVL|TERM|DISPLAY|HOSTNAME|(?:OLD)?PWD|\w*TMPDIR|STY|LANG|IFS|PS\d|VIRTUAL_ENV"
    r"|(?:LD_LIBRARY_|LIBRARY_|C|MAN)?PATH|(?:SSH|TMUX|XDG|LC|CONDA|SLURM|PBS|LSB|OMPI|PMI|RLTUI|BASH|MASTER)(?:_\w*)?)"
)


def shaping_variables(rehearsal: Rehearsal, environment: Mapping[str, str]) -> dict[str, str]:
    """A relaunch may come from another terminal, which would quietly give the script its defaults."""
    used = dict(rehearsal.inherited)
    if VISIBLE_DEVICES in environment:
        used[VISIBLE_DEVICES] = environment[VISIBLE_DEVICES]
    if "SLURM_JOB_ID" in environment:
        used.pop(VISIBLE_DEVICES, None)
    kept = {name: value for name, value in used.items() if not _OF_THE_SESSION.fullmatch(name)}
    return {name: value for name, value in kept.items() if not is_secret(name, value) and mask_secrets(value) == value}
