"""The Python that will run the trainer, and what is installed for it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rltui.findings import InputError

if TYPE_CHECKING:
    from rltui.hosts.host import Host
    from rltui.launchfile.launch import Launch

_CONSULTED = ("PATH", "HOME", "CONDA_EXE", "PYTHONNOUSERSITE")


@dataclass(frozen=True)
class Interpreter:
    path: str
    versions: Mapping[str, str]
    folders: tuple[str, ...]
    """Where it imports from: editable checkouts and site-packages."""
    torch_cuda: str | None = None
    built_for_torch: Mapping[str, str] = field(default_factory=dict)
    """The torch release, such as `2.6`, of each compiled package that states one."""


def named_interpreter(host: Host, python: str, cwd: str, environment: Mapping[str, str]) -> Interpreter:
    interpreter = _read(host, python, cwd, environment)
    if interpreter is None:
        raise InputError(f"No Python with packages was found at {python}. Give --python the trainer's interpreter.")
    return interpreter


def script_interpreter(host: Host, launch: Launch, environment: Mapping[str, str]) -> Interpreter | None:
    return _read(host, launch.interpreter or "python3", launch.cwd, environment)


def _read(host: Host, python: str, cwd: str, environment: Mapping[str, str]) -> Interpreter | None:
    consulted = {name: environment[name] for name in _CONSULTED if name in environment}
    found = host.call("disk.packages.installed", python=python, cwd=cwd, environment=consulted)
    return Interpreter(**{**found, "folders": tuple(found["folders"])}) if found else None
