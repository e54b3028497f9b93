"""What the rest of rltui relies on, for every registered trainer."""

import shutil
from contextlib import suppress
from dataclasses import replace

import pytest

from rltui.bundled import bundled_folder
from rltui.diagnosis.matching.installed import load_rulebook
from rltui.diagnosis.matching.log_format_file import all_log_formats
from rltui.facts.situation import job_of
from rltui.findings import InputError, has_error
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.trainers.config import Unknown, UnusableValueError
from rltui.trainers.registry import all_trainers, broken_plugins
from rltui.trainers.trainer import NotModelledError

GROUPS = ("Batch", "Lengths", "Model", "Memory", "Rollout", "Hardware", "Algorithm", "Data", "Run")


@pytest.fixture(params=all_trainers(), ids=lambda trainer: trainer.name)
def trainer(request):
    return request.param


@pytest.fixture
def bench(trainer, tmp_path):
    """Its example, on the GPUs that it is written for. A trainer from another package keeps one in its folder."""
    own = trainer.folder / "example"
    folder = shutil.copytree(own if own.is_dir() else bundled_folder("examples") / trainer.name, tmp_path / "example")
    bench = Workbench(PlanRequest(str(folder / "train.sh"), gpus="8xH100", workdir=str(folder)))
    bench.gather()
    return bench


def job_in(bench):
    return job_of(bench.plan.launch, bench.plan.release, bench.plan.config, bench.facts)


def tried(job, changes):
    return replace(job, config=job.config.with_values(changes))


def batch_sizes(plan):
    return [line.key for line in plan.key_help if line.group == "Batch" and type(plan.config.values[line.key]) is int]


def test_no_trainer_is_broken():
    assert all_trainers()
    assert not broken_plugins()


def test_its_example_is_its_own_and_is_valid(trainer, bench):
    plan, job = bench.plan, job_in(bench)
    assert plan.trainer is trainer
    assert all(
        other.recognizes(plan.launch) < trainer.recognizes(plan.launch) for other in {*all_trainers()} - {trainer}
    )
    assert not has_error([*trainer.check(job), *trainer.check_keys(job)])
    assert trainer.is_valid(job)
    assert plan.batch.samples_per_step >= plan.batch.prompts_per_step > 0
    assert plan.batch.tree
    assert all(len(level.text) <= 32 and not level.broken for level in plan.batch.tree)
    assert plan.needs.models[0].key in plan.config
    assert plan.memory.verdict in ("fits", "tight")


def test_its_main_keys_are_its_own_and_come_group_by_group(bench):
    lines = bench.plan.key_help
    assert len({line.key for line in lines}) == len(lines) > 0
    assert all(line.key in bench.plan.config and line.text.endswith(".") for line in lines)
    assert [line.group for line in lines] == sorted((line.group for line in lines), key=GROUPS.index)


def test_an_edit_is_read_back_and_equals_a_trial(trainer, bench):
    job = job_in(bench)
    for key in batch_sizes(bench.plan):
        value = job.config.values[key] + 3
        bench.set(key, value)
        assert bench.plan.config.values[key] == value, key
        assert key in bench.plan.config.origins, key
        assert trainer.is_valid(job_in(bench)) == trainer.is_valid(tried(job, {key: value})), key
        assert replace(bench.plan.batch, tree=()) == replace(trainer.batch(tried(job, {key: value})), tree=()), key
        bench.undo()


def test_a_key_that_was_added_can_be_unset(bench):
    before = bench.plan.config
    key = next(
        line.key for line in bench.plan.key_help if line.key not in before.origins and before.get(line.key) is not None
    )
    value = before.values[key]
    bench.set(key, not value if isinstance(value, bool) else value + value)
    assert bench.plan.config.values[key] != value
    bench.unset(key)
    assert bench.plan.config.values == before.values


def test_a_broken_split_is_cited_marked_and_cured_by_each_fix(trainer, bench):
    broken = []
    for key in batch_sizes(bench.plan):
        bench.set(key, 1009)
        for finding in trainer.check(job_in(bench)):
            if finding.category == "batch-split" and finding.severity != "info":
                broken.append(finding)
                assert finding.keys
                assert finding.sources
                assert any(level.note for level in bench.plan.batch.tree)
                for fix in finding.fixes:
                    left = {(each.id, each.keys[:1], each.severity) for each in bench.preview(fix).findings}
                    assert (finding.id, finding.keys[:1], finding.severity) not in left, fix.text
        bench.undo()
    assert any(finding.fixes for finding in broken)


@pytest.mark.parametrize("value", [0, "x", None, [1], 10**30, Unknown("$(n)")], ids=repr)
def test_no_value_makes_a_question_raise(trainer, bench, value):
    start = job_in(bench)
    for line in bench.plan.key_help:
        job = tried(start, {line.key: value})
        found = list(trainer.check(job))
        assert found or trainer.is_valid(job), line.key
        for question in (trainer.needs, trainer.batch, trainer.knobs, trainer.key_help):
            question(job)
        trainer.resize(job, 2, 1)
        with suppress(NotModelledError, UnusableValueError):
            assert trainer.workload(job).roles


def test_it_can_be_moved_to_fewer_gpus(trainer, bench):
    assert trainer.knobs(job_in(bench))
    for key, value in trainer.resize(job_in(bench), 4, 1).items():
        bench.set(key, value)
    assert (bench.plan.needs.gpus_per_node, bench.plan.needs.nodes) == (4, 1)


def test_a_release_that_is_asked_for_is_shown_as_asked_or_refused(trainer, bench):
    request = replace(bench.request, trainer=f"{trainer.name}@99.1.2")
    release = Workbench(request).plan.release
    if release.version == "99.1.2":
        assert release.outgrown, "it must say whose table stands in"
        with pytest.raises(InputError, match="has no release"):
            Workbench(replace(request, trainer=f"{trainer.name}@nonsense"))
    else:
        assert release.version == bench.plan.release.version, "only a trainer without releases may ignore the version"


def test_its_logs_are_read_and_rules_can_name_its_keys(trainer, bench):
    assert any(trainer.name in log_format.signs for log_format in all_log_formats())
    settings = load_rulebook().settings[trainer.name]
    size_of_a_pass = settings.get("micro_batch") or settings.get("token_budget") or settings["response_length"]
    assert any(key in bench.plan.config for key in size_of_a_pass)
