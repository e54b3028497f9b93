"""What a run teaches later plans. Each is recorded as a real one is, from its plan, its log and its sampled peak."""

import json
import shutil
from itertools import count
from pathlib import Path

import pytest

from rltui.agent.storage.run_folder import PLAN, RUN, RunFolder
from rltui.diagnosis.investigation import Investigation
from rltui.hosts import open_host
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.runs.history.measuring import record_what_was_measured
from rltui.runs.history.run_handle import KnownRun
from rltui.runs.run import Run
from rltui.runs.start.recording import plan_record
from rltui.store.folders import state_folder
from rltui.store.run_notes import write_note
from rltui.workload.hardware import GIB
from tests.logs.memory_source import MemorySource
from tests.planning.launches import MICRO, ROLLOUT, write_parquet, write_script

CAP = "data.max_response_length"
TOO_LARGE = {MICRO: 8, CAP: 16384}
VALIDATION = "step:40 - val-core/own/reward/mean@1:0.5\n"
OUT_OF_MEMORY = 'Traceback (most recent call last):\n  File "a", line 1\ntorch.OutOfMemoryError: CUDA out of memory\n'


def steps(last=3, mean=None, longest=None, cut=None, prompt=None):
    logged = {"response_length/mean": mean, "response_length/max": longest, "response_length/clip_ratio": cut}
    logged |= {"prompt_length/mean": prompt and prompt / 2, "prompt_length/max": prompt, "actor/grad_norm": 1}
    line = " - ".join(f"{name}:{value}" for name, value in logged.items() if value is not None)
    return "".join(f"step:{step} - {line}\n" for step in range(1, last + 1))


def opened(folder, changes, before="", **request):
    """Without the search for settings that fit."""
    request = {"gpus": "8xH100", "trainer": "verl@0.4.1", "workdir": str(folder), **request}
    workbench = Workbench(PlanRequest(str(write_script(folder, changes, before)), **request))
    workbench.gather(only_quick=not (folder / "train.parquet").exists())
    return workbench


@pytest.fixture
def memory(tmp_path):
    return lambda changes=TOO_LARGE, **request: opened(tmp_path, changes, **request).plan.memory


@pytest.fixture
def ran(tmp_path):
    numbers = count(1)

    def record(changes, log, gib=None, state="finished", host=None, folder=tmp_path, **request):
        plan = plan_record(opened(folder, changes, **request), {})
        number = next(numbers)
        place = RunFolder(f"run-{number}")
        Path(place.root).mkdir(parents=True)
        place.write(PLAN, plan)
        place.write(RUN, {"started": number})
        seen = Investigation([MemorySource(log.encode())], trainer="verl").scan()
        how = {"trainer": "verl", "ended": number, "steps": seen.steps, "root_cause": seen.root_cause}
        run = Run(place.id, "run", state, host, **how)
        record_what_was_measured(run, plan, {"H100 80 GB": gib * GIB} if gib else {}, seen.metrics)
        return place

    return record


def test_the_same_job_is_estimated_at_what_it_took_until_its_run_is_deleted(ran, memory):
    before = memory()
    run = ran(TOO_LARGE, steps(), gib=60)
    assert (before.verdict, memory().verdict, memory().peak_gib) == ("oom", "fits", pytest.approx(60))
    shutil.rmtree(run.root)
    assert memory() == before


@pytest.mark.parametrize(
    ("changes", "log", "how"),
    [
        ({CAP: 64}, steps(mean=64, longest=64, cut=1), {}),
        ({CAP: 512}, steps(mean=300, longest=512, cut=0.3), {}),
        ({CAP: 512}, steps(mean=400), {}),
        ({"+trainer.val_only": True}, VALIDATION, {}),
        ({}, steps(last=1), {"state": "stopped"}),
        ({}, steps(), {"state": "failed"}),
        ({}, steps() + OUT_OF_MEMORY, {"state": "failed"}),
        ({}, steps(mean=100, longest=200), {"trainer": "verl@0.5.0"}),
        ({}, steps(mean=100, longest=200), {"trainer": None}),
        ({MICRO: 1}, steps(), {}),
        ({"trainer.n_gpus_per_node": 4}, steps(), {}),
        ({}, steps(), {"before": "export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True"}),
        ({"data.train_files": "short.parquet"}, steps(mean=100, longest=200), {}),
        ({f"{ROLLOUT}.multi_turn.max_assistant_turns": 1}, steps(mean=100, longest=200), {}),
    ],
    ids=[
        *("all cut off", "many cut off", "a mean near its cap", "only validated", "one step", "crashed", "died"),
        *("another release", "an inferred release", "other settings", "other GPUs", "another allocator"),
        *("other data", "fewer turns"),
    ],
)
def test_a_run_that_measured_something_else_lowers_nothing(ran, memory, changes, log, how):
    before = memory()
    ran({**TOO_LARGE, **changes}, log, gib=20, **how)
    assert (memory().verdict, memory().peak_gib) == ("oom", before.peak_gib)


def test_a_relative_path_in_another_project_is_other_data(ran, memory, tmp_path):
    (tmp_path / "other").mkdir()
    ran(TOO_LARGE, steps(mean=100, longest=200), gib=20, folder=tmp_path / "other")
    assert memory().verdict == "oom"


def test_a_file_that_was_replaced_is_other_data(ran, memory, tmp_path):
    write_parquet(tmp_path / "train.parquet", [4] * 16)
    ran(TOO_LARGE, steps(mean=100, longest=200), gib=20)
    assert memory().verdict == "fits"
    write_parquet(tmp_path / "train.parquet", [4] * 300)
    assert memory().verdict == "oom"


def test_one_node_of_several_lowers_nothing(ran, memory):
    two_nodes = {**TOO_LARGE, "trainer.nnodes": 2}
    ran(two_nodes, steps(), gib=20)
    assert memory(two_nodes).verdict == "oom"


def test_lengths_that_the_user_states_are_not_undone_by_a_peak(ran, memory):
    ran(TOO_LARGE, steps(), gib=20)
    assert memory(response_tokens="12000").verdict == "oom"


def test_responses_that_ended_by_themselves_hold_under_a_higher_cap(ran, memory):
    ran({CAP: 1024}, steps(mean=300, longest=900, cut=0, prompt=200))
    basis = "prompts of 100 on average, up to 200, responses of 300 on average, up to 900 (run run-1)"
    assert (memory().verdict, memory().lengths_basis) == ("fits", basis)


def test_the_few_responses_that_were_cut_are_taken_to_reach_the_new_cap(ran, memory):
    ran({CAP: 1384}, steps(mean=300, longest=1384, cut=0.01))
    assert "responses of 450 on average, up to 16,384" in memory().lengths_basis


def test_prompts_that_a_lower_cap_thinned_out_are_not_used(ran, memory):
    ran({"data.max_prompt_length": 64}, steps(mean=300, longest=900, prompt=63))
    assert memory().lengths_basis.startswith("prompts at the cap of 512, responses of 300")


def test_cut_responses_overrule_a_table_that_has_them_shorter(ran, memory):
    gsm8k = {**TOO_LARGE, "data.train_files": "gsm8k/train.parquet"}
    ran({**gsm8k, CAP: 64}, steps(mean=64, longest=64, cut=1))
    assert "responses of 280" in memory(gsm8k).lengths_basis
    ran({**gsm8k, CAP: 2048}, steps(mean=2048, longest=2048, cut=1))
    assert "responses at the cap" in memory(gsm8k).lengths_basis


def test_a_short_run_does_not_replace_what_a_long_one_grew_to(ran, memory):
    ran(TOO_LARGE, steps(last=500, mean=2000, longest=3000), gib=76)
    ran(TOO_LARGE, steps(mean=200, longest=900), gib=30)
    assert "responses of 2,000" in memory().lengths_basis
    assert memory().peak_gib >= 76


def test_what_a_run_needed_beyond_the_formulas_carries_to_other_settings_and_is_not_scaled(ran, memory):
    small, larger = {MICRO: 1}, {MICRO: 16}
    excess, before = 75 - memory(small).peak_gib, memory(larger).peak_gib
    ran(small, steps() + OUT_OF_MEMORY, gib=75, state="failed")
    assert memory(larger).peak_gib == pytest.approx(before + excess)


@pytest.mark.parametrize("first_release", [False, True])
def test_a_peak_is_compared_with_todays_formulas_and_not_with_the_estimate_of_its_day(ran, memory, first_release):
    other_settings = memory({MICRO: 2}).peak_gib
    run = ran(TOO_LARGE, steps(mean=8000, longest=16000), gib=60)
    path = state_folder() / "peaks/run-1.json"
    stored = json.loads(path.read_text())
    stored["peak"]["estimated_gib"] = 10
    if first_release:
        stored = {key: value for key, value in stored.items() if key not in ("steps", "cut_share", "setup")}
        run.write(PLAN, {key: value for key, value in run.read(PLAN).items() if key != "setup"})
        write_note(run.id, {"verdict": {"steps": 3}})
    path.write_text(json.dumps(stored))
    assert memory().peak_gib == pytest.approx(60)
    assert memory({MICRO: 2}).peak_gib == pytest.approx(other_settings, abs=1)


def test_a_remote_run_teaches_without_its_host_until_its_note_is_deleted(ran, memory, monkeypatch):
    monkeypatch.setattr(KnownRun, "host", lambda _: open_host(None))
    run = ran(TOO_LARGE, steps(), gib=60, host="box")
    shutil.rmtree(run.root)
    assert memory().peak_gib == pytest.approx(60)
    (state_folder() / f"notes/{run.id}.json").unlink()
    assert memory().verdict == "oom"


def test_damaged_records_teach_nothing_and_spoil_no_others(ran, memory):
    ran(TOO_LARGE, steps(), gib=60)
    ran(TOO_LARGE, steps(), gib=70).write(PLAN, {"request": None})
    (state_folder() / "peaks/half.json").write_text('{"version": 1, "run_')
    assert memory().peak_gib == pytest.approx(60)
