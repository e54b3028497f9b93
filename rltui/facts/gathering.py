"""Works out which facts a launch still lacks, and how to get each. Quick ones come first."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from rltui.facts.failures import GivenUp, UnreadFact, noting
from rltui.facts.gpus import read_hardware
from rltui.facts.hub import AccessDeniedError, HubSettings
from rltui.facts.identifying import IDENTITY
from rltui.facts.known import DataQuestion, Facts, FoundModel, SavedStep
from rltui.facts.machine import Machine, read_disk, read_machine
from rltui.facts.models.config import as_vllm_reads_it
from rltui.facts.models.lookup import ModelSearch, config_fault, find_model, model_folder
from rltui.facts.models.names import shape_by_name
from rltui.facts.past import PastQuestion, recall
from rltui.facts.situation import job_environment, ray_temp_folder, runs_on_host, sees_our_files
from rltui.workload.hardware import Hardware
from rltui.workload.prompts import DataReport

if TYPE_CHECKING:
    from rltui.hosts.host import Host
    from rltui.launchfile.launch import Launch
    from rltui.workload.needs import CheckpointNeed, Needs

Progress = Callable[[float], None]
Learn = Callable[[Facts], Facts]
"""Adds one answer to whatever the facts are by the time it arrives."""


@dataclass(frozen=True)
class Lookup:
    about: object
    """Its key in `Facts.failures`."""
    what: str
    """As the subject of a sentence: `The GPUs`."""
    find: Callable[[Progress, list[UnreadFact]], Learn]
    """It may add to the list what went wrong with a part of its answer."""
    otherwise: Learn
    """What is learnt if `find` raises: that the fact is unknown, so that it isn't asked for again."""
    slow: bool = False

    @property
    def doing(self) -> str:
        return f"Reading {self.what[0].lower()}{self.what[1:]}"

    def run(self, progress: Progress) -> Learn:
        """It raises nothing but what `progress` does."""

        def report(done: float) -> None:
            try:
                progress(done)
            except BaseException as reason:
                raise GivenUp from reason

        learn = self.otherwise
        failures: list[UnreadFact] = []
        try:
            with noting(self.what, failures):
                learn = self.find(report, failures)
        except GivenUp as given_up:
            raise given_up.__cause__ or given_up from None
        return lambda facts: _entry("failures", self.about, tuple(failures))(learn(facts))


def lookups(launch: Launch, needs: Needs, facts: Facts, host: Host) -> Iterator[Lookup]:
    """Listing them does no I/O. Ask again after each answer, since one fact can call for another."""
    if runs_on_host(launch, facts) and facts.hardware is None:
        unread = partial(replace, hardware=Hardware(problem="the GPUs could not be read"))
        yield Lookup("GPUs", "The GPUs", partial(_hardware, host), unread)
    if (hub := _hub(launch, facts)) != facts.hub:
        look_again = partial(replace, hub=hub, models={}, data={})
        yield Lookup("hub", "The Hugging Face settings", lambda *_: look_again, look_again)
    for path, revision in _revisions(needs).items():
        if path not in facts.models or facts.models[path].revision != revision:
            stand_in = facts.choices.model if path == needs.models[0].path else None
            find = partial(_model, host, launch, facts, path, revision, stand_in)
            yield Lookup(
                path, f"The model {stand_in or path}", find, _entry("models", path, FoundModel(None, revision))
            )
    question = _past_question(launch, needs, facts)
    if question and (facts.past is None or facts.past.question != question) and not facts.failures.get("past"):
        yield Lookup("past", "Earlier runs", partial(_past, host, question), partial(replace, past=None))
    for folder in output_folders(launch, needs).values():
        if folder not in facts.writers:
            find = partial(_writer, host, folder, facts.relaunch_of)
            yield Lookup("writers", "The live runs", find, _entry("writers", folder, None))
    if sees_our_files(launch, facts):
        yield from _host_lookups(launch, needs, facts, host)
    if launch.kind != "trace" and not launch.in_container:
        for data in data_questions(needs, facts):
            if data not in facts.data:
                unknown = _entry("data", data, DataReport("", data.paths, unchecked="it could not be read"))
                what = f"The data in {', '.join(data.paths)}"
                yield Lookup(data, what, partial(_data, host, launch, facts, data), unknown, slow=True)


def standing_failures(launch: Launch, needs: Needs, facts: Facts) -> Iterator[UnreadFact]:
    """Less those of a model, dataset or folder that an edit has since replaced."""
    if not any(facts.failures.values()):
        return
    folder = checkpoint_folder(launch, needs)
    folders = [("disk", folder), ("checkpoints", folder), ("disk", ray_temp_folder(job_environment(launch, facts)))]
    for about in (
        IDENTITY,
        "GPUs",
        "machine",
        "past",
        "writers",
        *_revisions(needs),
        *data_questions(needs, facts),
        *folders,
    ):
        yield from facts.failures.get(about, ())


def data_questions(needs: Needs, facts: Facts) -> list[DataQuestion]:
    """One for each of `needs.data`."""
    if facts.choices.model or not needs.models:
        return [DataQuestion.of(need, facts.choices.model) for need in needs.data]
    return [DataQuestion.of(need, needs.models[0].path, needs.models[0].revision) for need in needs.data]


def checkpoint_folder(launch: Launch, needs: Needs) -> str | None:
    return launch.resolve(needs.checkpoints.folder) if needs.checkpoints and needs.checkpoints.folder else None


def output_folders(launch: Launch, needs: Needs) -> dict[str, str]:
    """Where the job writes its results, by the key that names each folder."""
    if launch.kind == "trace":
        return {}
    need = needs.checkpoints
    saved = {need.folder_key or "": need.folder} if need and need.folder and need.saves is not False else {}
    return {key: launch.resolve(path) for key, path in {**saved, **needs.outputs}.items()}


def _host_lookups(launch: Launch, needs: Needs, facts: Facts, host: Host) -> Iterator[Lookup]:
    here = runs_on_host(launch, facts)
    if here and facts.machine is None:
        yield Lookup("machine", "The machine's limits", partial(_machine, host), partial(replace, machine=Machine()))
    checkpoints = checkpoint_folder(launch, needs)
    ray_temp = ray_temp_folder(job_environment(launch, facts)) if here and needs.uses_ray else None
    for folder in filter(None, (checkpoints, ray_temp)):
        if folder not in facts.disks:
            unknown = _entry("disks", folder, None)
            yield Lookup(("disk", folder), f"The disk of {folder}", partial(_disk, host, folder), unknown)
    if needs.checkpoints and checkpoints and checkpoints not in facts.saved_steps:
        find, unknown = (
            partial(_saved_step, host, checkpoints, needs.checkpoints),
            _entry("saved_steps", checkpoints, None),
        )
        yield Lookup(("checkpoints", checkpoints), f"The checkpoints in {checkpoints}", find, unknown)


def _revisions(needs: Needs) -> dict[str, str | None]:
    """By path. Where two roles name one model, the actor's revision counts."""
    revisions: dict[str, str | None] = {}
    for model in needs.models:
        revisions.setdefault(model.path, model.revision)
    return revisions


def _entry(table: str, key: object, value: object) -> Learn:
    """Learns one entry of a mapping in `Facts`."""

    def learn(facts: Facts) -> Facts:
        changes: dict[str, Any] = {table: {**getattr(facts, table), key: value}}
        return replace(facts, **changes)

    return learn


def _past_question(launch: Launch, needs: Needs, facts: Facts) -> PastQuestion | None:
    if facts.trainer is None or not needs.models or launch.kind == "trace":
        return None
    return PastQuestion(facts.trainer.name, needs.models[0].path)


def _hardware(host: Host, *_: object) -> Learn:
    return partial(replace, hardware=read_hardware(host))


def _machine(host: Host, *_: object) -> Learn:
    return partial(replace, machine=read_machine(host))


def _past(host: Host, question: PastQuestion, *_: object) -> Learn:
    return partial(replace, past=recall(question, host))


def _disk(host: Host, folder: str, *_: object) -> Learn:
    return _entry("disks", folder, read_disk(host, folder))


def _saved_step(host: Host, folder: str, need: CheckpointNeed, *_: object) -> Learn:
    step = host.call(
        "safeguards.checkpoints.latest_step",
        folder=folder,
        step_glob=need.step_glob,
        marker=need.complete_marker,
        whole_with=need.whole_with,
    )
    if step is None:
        return _entry("saved_steps", folder, None)
    # Its name on disk may pad the step with zeros.
    saved = host.call("safeguards.checkpoints.saved_checkpoints", folder=folder, step_glob=need.step_glob)
    path = next((path for number, path in saved.items() if int(number) == step), folder)
    return _entry("saved_steps", folder, SavedStep(step, path))


def _writer(host: Host, folder: str, replaced: str | None, *_: object) -> Learn:
    return _entry(
        "writers", folder, host.call("control.folder_claims.run_writing_to", folder=folder, replaced=replaced)
    )


def _model(
    host: Host, launch: Launch, facts: Facts, path: str, revision: str | None, stand_in: str | None, *_: object
) -> Learn:
    if stand_in:
        search = ModelSearch(host, host.absolute("."), _hub(launch, facts))
    else:
        on_disk = launch.kind != "trace" and not launch.in_container
        search = ModelSearch(host, launch.cwd, _hub(launch, facts), revision, on_disk)
    name, denied = stand_in or path, None
    try:
        shape = find_model(name, search, use_network=False) or find_model(name, search, use_network=True)
    except AccessDeniedError as error:
        shape, denied = shape_by_name(name), str(error)
    # A hub id has one slash at most, and anything with a scheme or a variable in it is not a plain path.
    is_path = (posixpath.isabs(path) or path.startswith(".") or path.count("/") > 1) and not set(path) & set(":$")
    missing = not stand_in and is_path and host.stat(launch.resolve(path)) is None
    found = FoundModel(shape and as_vllm_reads_it(shape, facts.versions.get("vllm")), revision, missing, denied=denied)
    if shape is None and search.on_disk and (folder := model_folder(name, search)):
        file = posixpath.normpath(f"{folder}/config.json")
        found = replace(found, config_file=file, config_fault=config_fault(file, host))
    return _entry("models", path, found)


def _data(
    host: Host, launch: Launch, facts: Facts, question: DataQuestion, progress: Progress, failures: list[UnreadFact]
) -> Learn:
    from rltui.facts.data.inspecting import inspect_data

    cwd = host.absolute(".") if facts.choices.model else launch.cwd
    search = ModelSearch(host, cwd, _hub(launch, facts), question.revision)
    return _entry("data", question, inspect_data(search, launch, question, progress, failures))


def _hub(launch: Launch, facts: Facts) -> HubSettings:
    # A log's exports were another machine's.
    environment = facts.environment if launch.kind == "trace" else job_environment(launch, facts)
    return HubSettings.of(environment, launch.cwd, facts.versions)
