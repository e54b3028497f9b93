"""What is installed for the trainer's interpreter, against what the job needs and what is known to fail."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from rltui.findings import Finding, Fix
from rltui.planning.checks.known_bad import known_bad, table_in
from rltui.planning.memory_inputs import gpus_used

if TYPE_CHECKING:
    from rltui.facts.interpreter import Interpreter
    from rltui.planning.checks.subject import Subject

_CHOOSE_THEIR_OWN_PYTHON = frozenset(("uv", "poetry", "pixi", "pdm"))
_INSTALLS = ("pip install", "pip3 install", "uv sync", "conda install")
_LABELS = {"cuda": "torch built with CUDA", "driver": "NVIDIA driver", "capability": "compute capability"}


def no_known_bad_combination(subject: Subject) -> Iterator[Finding]:
    if (interpreter := _jobs_interpreter(subject)) is None:
        return
    versions, used = {**interpreter.versions, **_platform(subject, interpreter)}, _packages_used(subject)
    if problem := table_in(subject.trainer.folder).problem:
        title = f"{subject.trainer.title}'s known-bad versions were skipped"
        yield Finding("bad-versions-file", "warning", "config", title, problem)
    for entry in known_bad(subject.trainer.folder):
        if _concerns(entry, subject, used) and _all_within(entry["when"], versions):
            found = ", ".join(f"{_LABELS.get(name, name)} {versions[name]}" for name in entry["when"])
            yield Finding(
                entry["id"],
                entry["severity"] if _is_certain(entry, subject, versions) else "warning",
                "dependency",
                entry["title"],
                f"{entry['cause']} Found for {interpreter.path}: {found}.",
                fixes=tuple(Fix(**fix) for fix in entry["fixes"]),
                sources=tuple(entry["sources"]),
            )


def binaries_suit_torch(subject: Subject) -> Iterator[Finding]:
    interpreter = _jobs_interpreter(subject)
    if interpreter is None or "torch" not in interpreter.versions or subject.runs_first(*_INSTALLS):
        return
    torch = interpreter.versions["torch"]
    for package in _packages_used(subject):
        wanted = interpreter.built_for_torch.get(package)
        if wanted and not torch.startswith(f"{wanted}."):
            yield Finding(
                f"{package}-built-for-another-torch",
                "warning",
                "dependency",
                f"{package} was built for torch {wanted}, and {torch} is installed",
                f"Its compiled part is likely to fail with an undefined symbol. Found for {interpreter.path}.",
                fixes=(
                    Fix(f"Install a build of {package} for torch {torch}"),
                    Fix(f"Install torch {wanted}", command=f"pip install 'torch=={wanted}.*'"),
                ),
                sources=(f"the metadata of {package} {interpreter.versions[package]}",),
            )


def needed_packages_are_installed(subject: Subject) -> Iterator[Finding]:
    """Only an interpreter that has the trainer itself is surely the one that will run it."""
    interpreter = _jobs_interpreter(subject)
    if interpreter is None or subject.trainer.name not in interpreter.versions:
        return
    if subject.job.environment.get("PYTHONPATH") or subject.job.launch.submission or subject.runs_first(*_INSTALLS):
        return
    if absent := [package for package in _packages_used(subject) if package not in interpreter.versions]:
        yield Finding(
            "packages-absent",
            "warning",
            "dependency",
            f"Not installed: {', '.join(absent)}",
            f"These settings use {'it' if len(absent) == 1 else 'them'}, and {interpreter.path} has no such package.",
            fixes=(Fix(f"Install the releases that this {subject.trainer.title} pins"),),
        )


def _jobs_interpreter(subject: Subject) -> Interpreter | None:
    """Under `uv run` and the like, the Python on PATH is the job's only if it is the project's own."""
    interpreter, launch = subject.facts.interpreter, subject.job.launch
    if interpreter is None or subject.facts.choices.python or _CHOOSE_THEIR_OWN_PYTHON.isdisjoint(launch.wrappers):
        return interpreter
    return interpreter if interpreter.path.startswith(f"{launch.cwd}/.") else None


def _packages_used(subject: Subject) -> list[str]:
    needs = subject.needs
    in_workers = (needs.engine, "flash-attn" if needs.flash_attention else None)
    is_separate = table_in(subject.trainer.folder).separate_workers
    return list(
        filter(None, (*needs.packages, "ray" if needs.uses_ray else None, *(() if is_separate else in_workers)))
    )


def _platform(subject: Subject, interpreter: Interpreter) -> dict[str, str]:
    """What the table names besides distributions."""
    hardware = subject.job.hardware
    gpus = gpus_used(hardware, subject.needs)
    capability = gpus[0].compute_capability if gpus else None
    python = re.search(r"/python(3\.\d+)/", " ".join(interpreter.folders))
    found = {
        "cuda": interpreter.torch_cuda,
        "driver": hardware.driver if gpus else None,
        "capability": "{}.{}".format(*capability) if capability else None,
        "python": python[1] if python else None,
    }
    return {name: version for name, version in found.items() if version}


def _concerns(entry: Mapping[str, Any], subject: Subject, used: list[str]) -> bool:
    job, release = subject.job, subject.job.release
    known_release = release.version if release.source != "inferred" else None
    names = (gpu.name.split() for gpu in gpus_used(job.hardware, subject.needs))
    commands = (*job.launch.wrappers, *job.launch.earlier)
    return (
        ("uses" not in entry or entry["uses"] in used)
        and ("trainers" not in entry or subject.trainer.name in entry["trainers"])
        and ("releases" not in entry or _within(known_release or "", entry["releases"]))
        and ("key" not in entry or entry["key"] in job.config.values)
        and ("gpu" not in entry or any(entry["gpu"] in words for words in names))
        and ("command" not in entry or any(command.partition(" ")[0] == entry["command"] for command in commands))
    )


def _is_certain(entry: Mapping[str, Any], subject: Subject, versions: Mapping[str, str]) -> bool:
    """Not for code between releases, which may have the fix, nor when the script installs something first."""
    release = subject.job.release
    unreleased = any(re.search(r"\d(a|b|rc|\.dev)\d", versions[name].partition("+")[0]) for name in entry["when"])
    own_code = "trainers" in entry and release.source not in ("installed", "--trainer")
    return not (unreleased or own_code or subject.runs_first(*_INSTALLS))


def _all_within(ranges: Mapping[str, str], versions: Mapping[str, str]) -> bool:
    return all(name in versions and _within(versions[name], allowed) for name, allowed in ranges.items())


@cache
def _within(text: str, allowed: str) -> bool:
    """A pre-release counts as the release that it leads to."""
    from packaging.specifiers import SpecifierSet
    from packaging.version import InvalidVersion, Version

    try:
        version = Version(text)
    except InvalidVersion:
        return False
    return (Version(version.base_version) if version.is_prerelease else version) in SpecifierSet(allowed)


CHECKS = (no_known_bad_combination, binaries_suit_torch, needed_packages_are_installed)
