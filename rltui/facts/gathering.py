"""Works out which facts a launch still lacks, and how to get each. Quick ones come first."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from rltui.facts.gpus import read_hardware
from rltui.facts.known import DataQuestion, Facts, FoundModel
from rltui.facts.machine import read_disk, read_machine
from rltui.facts.models import config_fault, find_model, model_folder
from rltui.facts.past import PastQuestion, recall
from rltui.facts.situation import job_environment, job_hardware, ray_temp_folder, runs_on_host, sees_our_files

if TYPE_CHECKING:
    from rltui.hosts.host import Host
    from rltui.launchfile.launch import Launch
    from rltui.workload.needs import CheckpointNeed, Needs

Progress = Callable[[float], None]
Learn = Callable[[Facts], Facts]
"""Adds one answer to whatever the facts are by the time it arrives."""


@dataclass(frozen=True)
class Lookup:
    doing: str
    run: Callable[[Progress], Learn]
    slow: bool = False


def lookups(launch: Launch, needs: Needs, facts: Facts, host: Host) -> Iterator[Lookup]:
    """Listing them does no I/O. Ask again after each answer, since one fact can call for another."""
    if runs_on_host(launch, facts) and facts.hardware is None:
        yield Lookup("Reading the GPUs", partial(_hardware, host))
    for model in needs.models:
        if model.path not in facts.models:
            stand_in = facts.choices.model if model.path == needs.models[0].path else None
            yield Lookup(f"Looking up {model.path}", partial(_model, host, launch, model.path, stand_in))
    question = _past_question(launch, needs, facts)
    if question and (facts.past is None or facts.past.question != question):
        yield Lookup("Reading earlier runs", partial(_past, question))
    if sees_our_files(launch, facts):
        yield from _host_lookups(launch, needs, facts, host)
    if launch.kind != "trace" and not launch.in_container:
        for data in data_questions(needs, facts):
            if data not in facts.data:
                yield Lookup("Reading the data", partial(_data, host, launch, data), slow=True)


def data_questions(needs: Needs, facts: Facts) -> list[DataQuestion]:
    """One for each of `needs.data`."""
    model = facts.choices.model or (needs.models[0].path if needs.models else None)
    return [DataQuestion.of(need, model) for need in needs.data]


def checkpoint_folder(launch: Launch, needs: Needs) -> str | None:
    return launch.resolve(needs.checkpoints.folder) if needs.checkpoints and needs.checkpoints.folder else None


def _host_lookups(launch: Launch, needs: Needs, facts: Facts, host: Host) -> Iterator[Lookup]:
    here = runs_on_host(launch, facts)
    if here and facts.machine is None:
        yield Lookup("Reading the machine's limits", partial(_machine, host))
    checkpoints = checkpoint_folder(launch, needs)
    ray_temp = ray_temp_folder(job_environment(launch, facts)) if here and needs.uses_ray else None
    for folder in filter(None, (checkpoints, ray_temp)):
        if folder not in facts.disks:
            yield Lookup("Checking the disks", partial(_disk, host, folder))
    if needs.checkpoints and checkpoints and checkpoints not in facts.saved_steps:
        yield Lookup("Looking for checkpoints", partial(_saved_step, host, checkpoints, needs.checkpoints))


def _past_question(launch: Launch, needs: Needs, facts: Facts) -> PastQuestion | None:
    if facts.trainer is None or not needs.models or launch.kind == "trace":
        return None
    gpus = frozenset(gpu.name for gpu in job_hardware(launch, facts).gpus)
    return PastQuestion(facts.trainer.name, needs.models[0].path, needs.data[0].paths if needs.data else (), gpus)


def _hardware(host: Host, _: Progress) -> Learn:
    return partial(replace, hardware=read_hardware(host))


def _machine(host: Host, _: Progress) -> Learn:
    return partial(replace, machine=read_machine(host))


def _past(question: PastQuestion, _: Progress) -> Learn:
    return partial(replace, past=recall(question))


def _disk(host: Host, folder: str, _: Progress) -> Learn:
    disk = read_disk(host, folder)
    return lambda facts: replace(facts, disks={**facts.disks, folder: disk})


def _saved_step(host: Host, folder: str, need: CheckpointNeed, _: Progress) -> Learn:
    step = host.call("checkpoints.latest_step", folder=folder, step_glob=need.step_glob, marker=need.complete_marker)
    return lambda facts: replace(facts, saved_steps={**facts.saved_steps, folder: step})


def _model(host: Host, launch: Launch, path: str, stand_in: str | None, _: Progress) -> Learn:
    cwd = host.absolute(".") if stand_in else launch.cwd
    on_disk = bool(stand_in) or (launch.kind != "trace" and not launch.in_container)
    find = partial(find_model, stand_in or path, host, cwd, look_on_disk=on_disk)
    shape = find(use_network=False) or find(use_network=True)
    # A hub id has one slash at most, and anything with a scheme or a variable in it is not a plain path.
    is_path = (posixpath.isabs(path) or path.startswith(".") or path.count("/") > 1) and not set(path) & set(":$")
    found = FoundModel(shape, missing=not stand_in and is_path and host.stat(launch.resolve(path)) is None)
    if shape is None and on_disk and (folder := model_folder(stand_in or path, host, cwd)):
        file = posixpath.normpath(f"{folder}/config.json")
        found = replace(found, config_file=file, config_fault=config_fault(file, host))
    return lambda facts: replace(facts, models={**facts.models, path: found})


def _data(host: Host, launch: Launch, question: DataQuestion, progress: Progress) -> Learn:
    from rltui.facts.data.inspecting import inspect_data

    report = inspect_data(host, launch, question, progress)
    return lambda facts: replace(facts, data={**facts.data, question: report})
