"""The first facts, without which nothing can be shown: which trainer, which Python and which release."""

from __future__ import annotations

import posixpath
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from rltui.facts.failures import UnreadFact, noting
from rltui.facts.interpreter import Interpreter, named_interpreter, script_interpreter
from rltui.facts.situation import job_environment, sees_our_files
from rltui.findings import InputError
from rltui.trainers.registry import broken_plugins, detect_trainer, trainer_named
from rltui.trainers.trainer import SourceSearch, Trainer

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.hosts.host import Host
    from rltui.launchfile.launch import Launch

PARENTS_SEARCHED = 5
IDENTITY = "identity"
"""The key in `Facts.failures` of what went wrong here."""


def identify(launch: Launch, host: Host, facts: Facts, requested: str | None) -> tuple[Launch, Facts]:
    """`requested` is `NAME` or `NAME@VERSION`. The launch comes back with its config files attached."""
    name, _, version = (requested or "").replace("==", "@").partition("@")
    trainer = trainer_named(name) if requested else detect_trainer(launch)
    failures = [UnreadFact.of(f"The plug-in {plugin}", error) for plugin, error in broken_plugins().items()]
    facts = replace(facts, trainer=None, release=None, interpreter=None, guessed_source=None)
    with noting("The installed versions", failures, unless=(InputError,)):
        facts = replace(facts, interpreter=_interpreter(launch, host, facts))
    if trainer is not None:
        with noting(f"The settings for {trainer.title}", failures, unless=(InputError,)):
            launch = trainer.attach_files(launch)
            facts = _with_release(launch, host, facts, trainer, version or None, failures)
    return launch, replace(facts, failures={**facts.failures, IDENTITY: tuple(failures)})


def _with_release(
    launch: Launch, host: Host, facts: Facts, trainer: Trainer, version: str | None, failures: list[UnreadFact]
) -> Facts:
    """If the trainer's own files can't be read, it is planned as if they weren't here."""
    with noting(f"The source of {trainer.title}", failures, unless=(InputError,)):
        folders = (*_folders_near(launch, facts), *(facts.interpreter.folders if facts.interpreter else ()))
        inner = [] if version else [folder for folder in _folders_inside(launch, host) if folder not in folders]
        search = SourceSearch(host, tuple(dict.fromkeys((*folders, *inner))), facts.versions, version)
        release = trainer.find_release(launch, search)
        guessed = release.root if release.root in inner else None
        return replace(facts, trainer=trainer, release=release, guessed_source=guessed)
    release = trainer.find_release(launch, SourceSearch(host, (), facts.versions, version))
    return replace(facts, trainer=trainer, release=release)


def _interpreter(launch: Launch, host: Host, facts: Facts) -> Interpreter | None:
    environment = job_environment(launch, facts)
    if facts.choices.python:
        return named_interpreter(host, facts.choices.python, host.absolute("."), environment)
    return script_interpreter(host, launch, environment) if sees_our_files(launch, facts) else None


def _folders_near(launch: Launch, facts: Facts) -> list[str]:
    """As Python would look: the working folder, then PYTHONPATH. Then above the script, where checkouts keep them."""
    if launch.kind == "trace":
        return []
    python_path = filter(None, job_environment(launch, facts).get("PYTHONPATH", "").split(":"))
    return [launch.cwd, *map(launch.resolve, python_path), *_folders_above(launch)]


def _folders_inside(launch: Launch, host: Host) -> list[str]:
    """A copy that the project keeps in a subfolder, to be installed from there. Whatever is installed comes first."""
    if launch.kind == "trace":
        return []
    return list(host.call("disk.projects.inner_sources", folders=_folders_above(launch) or [launch.cwd]))


def _folders_above(launch: Launch) -> list[str]:
    parents = PurePosixPath(launch.path).parents if posixpath.isabs(launch.path) else ()
    return [*map(str, list(parents)[:PARENTS_SEARCHED])]
