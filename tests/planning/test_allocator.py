import pytest

from rltui.planning.allocator import against_fragmentation
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from tests.diagnosis.fixes.test_from_plan import oom, out_of_memory
from tests.planning.launches import MODEL, ROLLOUT, bench, finding, write_environment

EXPORT = "export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True,max_split_size_mb:64"
REFUSED = "expandable-segments-with-sleep"


@pytest.mark.parametrize(
    ("changes", "versions", "severity"),
    [
        ({}, {"vllm": "0.8.5"}, "error"),
        ({MODEL: "/models/absent"}, {"vllm": "0.20.0"}, "error"),
        ({}, {}, "warning"),
        ({}, {"vllm": "0.20.1"}, None),
        ({}, {"vllm": "0.6.3"}, None),
        ({f"{ROLLOUT}.name": "sglang"}, {}, "error"),
        ({f"{ROLLOUT}.name": "hf"}, {"vllm": "0.8.5"}, None),
    ],
)
def test_expandable_segments_are_refused_by_the_engines_that_refuse_them(tmp_path, changes, versions, severity):
    python = write_environment(tmp_path / "venv", torch="2.6.0", **versions)
    workbench = bench(tmp_path, changes, EXPORT, python=str(python))
    found = finding(workbench, REFUSED)
    assert (found and found.severity) == severity
    if found:
        assert found.line == 2
        workbench.apply(found.fixes[0])
        assert "=max_split_size_mb:64,expandable_segments:False" in workbench.diff()
        assert finding(workbench, REFUSED) is None


@pytest.mark.parametrize(
    ("sleeps", "vllm", "setting"),
    [
        (True, "0.11.0", "max_split_size_mb:512"),
        (False, "0.11.0", "expandable_segments:True"),
        (True, "0.21.0", "expandable_segments:True"),
    ],
)
def test_a_fragmented_job_is_offered_what_its_engine_accepts(tmp_path, sleeps, vllm, setting):
    command = "accelerate launch -m trl.scripts.grpo --model_name_or_path Qwen/Qwen2.5-0.5B --use_vllm"
    script = tmp_path / "train.sh"
    script.write_text(f"{command} --vllm_mode colocate --vllm_enable_sleep_mode {sleeps}\n")
    python = write_environment(tmp_path / "venv", vllm=vllm)
    workbench = Workbench(PlanRequest(str(script), gpus="2xH100", trainer="trl@0.24.0", python=str(python)))
    (fix,) = against_fragmentation(workbench.plan, workbench.facts)
    assert fix.env == {"PYTORCH_CUDA_ALLOC_CONF": setting}


def test_expandable_segments_are_not_offered_twice(tmp_path):
    workbench = bench(tmp_path, {f"{ROLLOUT}.name": "hf"}, EXPORT)
    assert not list(against_fragmentation(workbench.plan, workbench.facts))


@pytest.mark.parametrize(
    ("engine", "setting"), [("hf", "expandable_segments:True"), ("sglang", "max_split_size_mb:512")]
)
def test_a_crash_gets_the_setting_that_the_logged_launch_can_take(engine, setting):
    cause = out_of_memory({f"{ROLLOUT}.name": engine}, message=oom("12.00 GiB", used=45, unused=21.5))
    assert [fix.env for fix in cause.fixes if fix.env] == [{"PYTORCH_CUDA_ALLOC_CONF": setting}]
