"""Keeps a secret that only an unsaved edit put in the script out of the copy that the shell reads."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from rltui.agent.secrecy.known_secrets import with_secrets_replaced
from rltui.launchfile.disk import decode, encode
from rltui.launchfile.launch import Launch
from rltui.runs.script.possible_commands import rehearse
from rltui.runs.start.sending import Shipment, as_shipped

VARIABLE = "RLTUI_SECRET_"
_SPELLINGS = ('"${%s}"', "'\"${%s}\"'", "${%s}")
"""For a place outside quotes, in single quotes, and in double quotes or a heredoc."""


def with_secrets_in_variables(launch: Launch, shipment: Shipment) -> tuple[bytes, dict[str, str]]:
    """The script, and the variables that it now needs. A secret stays if no variable gives the same commands."""
    script, saved = decode(shipment.script), decode(launch.opening.disk.known.get(launch.path) or b"")
    secrets = [secret for secret in _secrets_in(script) if secret not in saved]
    variables: dict[str, str] = {}

    def effect(text: str, given: Mapping[str, str]) -> object:
        shipped = as_shipped(launch, text.encode(errors="surrogateescape"), shipment.args, shipment.files)
        return _effect(replace(shipped, variables={**launch.variables, **given}))

    planned = effect(script, {}) if secrets and not shipment.opens_itself else None
    for secret in secrets if planned else ():
        name = f"{VARIABLE}{len(variables) + 1}"
        given = {**variables, name: secret}
        trials = (script.replace(secret, spelling % name) for spelling in _SPELLINGS)
        if alike := next((trial for trial in trials if effect(trial, given) == planned), None):
            script, variables = alike, given
    return encode(script, like=shipment.script) if variables else shipment.script, variables


def _secrets_in(text: str) -> list[str]:
    """Longest first, since one may hold another."""
    found: dict[str, str] = {}
    with_secrets_replaced(text, lambda secret: found.setdefault(secret, secret))
    return sorted(found, key=len, reverse=True)


def _effect(launch: Launch) -> object:
    """All that the script's commands are given; None if it can't be followed to its end."""
    rehearsal = rehearse(launch)
    commands = [
        (
            [word.text for word in command.words],
            command.stdin.text,
            {name: value.text for name, value in command.exports.items() if not name.startswith(VARIABLE)},
        )
        for command in rehearsal.commands
    ]
    written = {path: text.text for path, text in rehearsal.written.items()}
    return (commands, written) if rehearsal.is_complete else None
