"""rltui refuses a batch exactly when TRL's own code does."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from rltui.findings import has_error
from rltui.trainers.trainer import Job
from rltui.trainers.trl import TRL
from tests.trainers.trl.generated import configs, settings_for
from tests.trainers.trl.launches import open_recipe

VERDICTS = json.loads(Path(__file__).with_name("verdicts.json").read_text())


def jobs(folder, algorithm, trainer):
    command = f"accelerate launch --config_file accelerate.yaml {algorithm}.py --config recipe.yaml"
    plan = open_recipe(folder, trainer, command=command).plan
    base = Job(plan.launch, plan.release, plan.config)
    for world, settings in configs(algorithm):
        settings = settings_for(plan.release.fields, settings)
        yield world, settings, replace(base, config=base.config.with_values({**settings, "num_processes": world}))


@pytest.mark.parametrize("name", VERDICTS)
def test_recorded_verdicts_of_each_release(tmp_path, name):
    algorithm, release = name.split("@")
    assert 0 < VERDICTS[name].count(0) < len(VERDICTS[name])
    for (world, settings, job), samples in zip(
        jobs(tmp_path, algorithm, f"trl@{release}"), VERDICTS[name], strict=True
    ):
        # What these releases let pass and then fail on is beyond their validation.
        failures = [finding for finding in TRL.check(job) if not (samples and "lets it pass" in finding.cause)]
        assert has_error(failures) == (samples == 0), (world, settings)
        if samples:
            assert TRL.batch(job).samples_per_step == samples, (world, settings)


@pytest.mark.parametrize("name", ["grpo@0.16.1", "grpo@1.9.0", "rloo@0.21.0", "ppo@1.9.0"])
def test_every_fix_mends_its_finding_and_breaks_nothing(tmp_path, name):
    algorithm, release = name.split("@")
    offered = 0
    for _, settings, job in list(jobs(tmp_path, algorithm, f"trl@{release}"))[:80]:
        before = {finding.id: finding for finding in TRL.check(job)}
        for finding in before.values():
            for fix in finding.fixes:
                changes = {**dict.fromkeys(fix.unset), **fix.set}
                after = TRL.check(replace(job, config=job.config.with_values(changes)))
                assert {other.id for other in after} <= before.keys() - {finding.id}, (settings, fix.text)
                offered += 1
    assert offered > 20


@pytest.mark.torch
@pytest.mark.parametrize("algorithm", ["grpo", "rloo"])
def test_the_installed_config_agrees(tmp_path, monkeypatch, algorithm):
    import trl

    config_class = getattr(trl, f"{algorithm.upper()}Config")
    for world, settings, job in jobs(tmp_path, algorithm, f"trl@{trl.__version__}"):
        monkeypatch.setattr(config_class, "world_size", world)
        try:
            samples = config_class(str(tmp_path), use_cpu=True, bf16=False, **settings).generation_batch_size
        except ValueError:
            samples = None
        assert has_error(TRL.check(job)) == (samples is None), (world, settings)
        assert samples in (None, TRL.batch(job).samples_per_step)


@pytest.mark.torch
def test_flags_and_defaults_read_as_text_equal_the_real_parsers(tmp_path):
    import sys

    from trl.scripts.grpo import make_parser

    from tests.trainers.trl.launches import open_files

    release = open_files(tmp_path, {"train.sh": "trl grpo --output_dir out\n"}, python=sys.executable).plan.release
    assert release.source == "installed"
    actions = [action for action in make_parser()._actions if action.dest != "help"]
    assert {name for action in actions for name in action.option_strings} <= release.program.flags.by_name.keys()
    flags = (release.program.flags.by_name[action.option_strings[0]] for action in actions)
    pairs = [(action, flag) for action, flag in zip(actions, flags, strict=True) if flag.type != "other"]
    assert [action.dest for action, flag in pairs if flag.nargs != action.nargs] == []
    known = [(action, flag) for action, flag in pairs if flag.default is not None and action.nargs != 0]
    assert [action.dest for action, flag in known if flag.default != action.default] == []
