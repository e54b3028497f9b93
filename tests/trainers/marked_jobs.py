"""Opens launches of the trainers, the way `plan` does."""

import json
from contextlib import suppress
from dataclasses import asdict, replace

from rltui.facts.gpu_models import hardware_named
from rltui.facts.models.names import shape_by_name
from rltui.hosts.local import LocalHost
from rltui.launchfile.opening import open_launch
from rltui.trainers.config import UnusableValueError
from rltui.trainers.launch_data import trainer_programs
from rltui.trainers.registry import detect_trainer
from rltui.trainers.trainer import Job, NotModelledError, SourceSearch

FOLDER = "/project"


class Planned:
    def __init__(self, launch, trainer, release, gpus):
        self.launch, self.trainer, self.release, self.gpus = launch, trainer, release, gpus
        job = Job(launch, release, trainer.configure(launch, release), hardware_named(gpus))
        shapes = {model.path: shape_by_name(model.path) for model in trainer.needs(job).models}
        self.job = replace(job, models={path: shape for path, shape in shapes.items() if shape})
        self.values = job.config.values
        self.findings = {each.id: each for each in (*trainer.check_keys(self.job), *trainer.check(self.job))}
        self.errors = {name for name, each in self.findings.items() if each.severity == "error"}

    def __getattr__(self, question):
        return getattr(self.trainer, question)(self.job)

    def edited(self, settings, unset=()):
        launch = self.launch
        for key in unset:
            launch = self.trainer.unset(launch, self.release, key)
        for key, value in settings.items():
            launch = self.trainer.edit(launch, self.release, key, value)
        return Planned(self.trainer.attach_files(launch), self.trainer, self.release, self.gpus)

    def fixed(self, fix):
        return self.edited(fix.set, fix.unset)


def planned(files, version=None, *, gpus="8xH100", checkout=None):
    """`files` is a script's text, or texts by path with the one to open first."""
    files = {"train.sh": files} if isinstance(files, str) else files
    data = {f"{FOLDER}/{path}": text.encode() for path, text in files.items()}
    path = next(iter(data))
    launch = open_launch(
        path, data[path], args=(), variables={}, environment={}, cwd=FOLDER, read=data.get, programs=trainer_programs()
    )
    trainer = detect_trainer(launch)
    launch = trainer.attach_files(launch)
    search = SourceSearch(LocalHost(), (str(checkout),) if checkout else (), {}, version)
    return Planned(launch, trainer, trainer.find_release(launch, search), gpus)


def recorded_verdicts(path):
    """Each release, verdict and list of arguments."""
    for release, (names, *rows) in json.loads(path.read_text()).items():
        for verdict, *values in rows:
            given = [(name, value) for name, value in zip(names[1:], values, strict=True) if value is not None]
            yield release, verdict, [f"{name}={value}" if value else name for name, value in given]


def check_batch_cases(shared, trainer):
    cases = [json.loads(line) for line in (shared / "cases/batch.jsonl").read_text().splitlines()]
    cases = [case for case in cases if case["trainer"] == trainer]
    assert cases
    for case in cases:
        plan = planned({case["entry"]: "", **case["files"]}, case["version"], gpus=case["gpus"])
        if case["valid"]:
            assert plan.errors == set(), case["id"]
            assert case["expect"].items() <= asdict(plan.batch).items(), case["id"]
        else:
            assert any(set(plan.findings[name].keys) & set(case["keys"]) for name in plan.errors), case["id"]


def assert_no_question_raises(plan, value):
    trainer = plan.trainer
    for key in (entry.key for entry in plan.key_help):
        job = replace(plan.job, config=plan.job.config.with_values({key: value}))
        assert trainer.is_valid(job) == all(finding.severity != "error" for finding in trainer.check(job))
        assert trainer.batch(job).tree
        assert trainer.needs(job).uses_ray
        assert all(knob.key in job.config for knob in trainer.knobs(job))
        assert isinstance(trainer.resize(job, 2, 1), dict)
        with suppress(NotModelledError, UnusableValueError):
            assert trainer.workload(job).roles


def assert_refused_and_mended(plan, name):
    assert plan.errors == {name}
    assert plan.trainer.title in plan.findings[name].sources[0]
    assert plan.findings[name].fixes
    for fix in plan.findings[name].fixes:
        assert plan.fixed(fix).errors == set(), fix.text
