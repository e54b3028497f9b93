import pytest

from rltui.report.plan_text import plan_lines
from rltui.ui.drawing.memory import phase_bar, verdict
from tests.planning.launches import MICRO, ROLLOUT, bench, finding

NO_ROOM = {f"{ROLLOUT}.gpu_memory_utilization": 0.05}


@pytest.mark.parametrize("name", ["PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF"])
def test_expandable_segments_in_the_script_strand_nothing(tmp_path, name):
    def peak(setting):
        before = f"export {name}=max_split_size_mb:64,expandable_segments:{setting}"
        return bench(tmp_path, {MICRO: 32}, before).plan.memory.peak_gib

    assert peak(setting=False) - peak(setting=True) > 5


def test_an_engine_without_room_is_not_said_to_fit(tmp_path):
    workbench = bench(tmp_path, NO_ROOM)
    memory = workbench.plan.memory
    assert (memory.verdict, memory.peak_gib < memory.capacity_gib) == ("oom", True)
    assert verdict(memory).plain == "✗ engine has no room"
    assert [phase.name for phase in memory.phases if "✗" in phase_bar(memory, phase, 40).plain] == ["start-up"]
    assert "oom (the engine has no room to start)" in "".join(plan_lines(workbench.plan))


def test_on_an_inferred_release_the_engines_room_stays_a_warning(tmp_path):
    plan = bench(tmp_path, NO_ROOM, trainer=None).plan
    assert plan.memory.verdict == "fits"
    assert [each.severity for each in plan.findings if each.id.startswith("engine-")] == ["warning"]


def test_two_warnings_on_an_inferred_release_earn_no_cross(tmp_path):
    plan = bench(tmp_path, {**NO_ROOM, MICRO: 32, "data.max_response_length": 4096}, trainer=None).plan
    found = {each.id: each.severity for each in plan.findings if each.category == "gpu-memory"}
    assert found == {"out-of-memory": "warning", "engine-no-room-for-cache": "warning"}
    assert verdict(plan.memory).plain.startswith("▲ over")


def test_an_assumed_size_is_said_and_blocks_no_launch_that_the_larger_card_could_run(tmp_path):
    def planned(gpus):
        lengths = {"prompt_tokens": "512", "response_tokens": "2500"}
        return bench(tmp_path, {MICRO: 32, "data.max_response_length": 4096}, gpus=gpus, **lengths)

    stated, assumed = planned("8xGH200-480GB"), planned("8xGH200")
    assert stated.plan.memory.capacity_gib < assumed.plan.memory.low_gib < assumed.plan.memory.most_capacity_gib
    assert [finding(each, "out-of-memory").severity for each in (stated, assumed)] == ["error", "warning"]
    assert ["GH200-144GB" in str(each.plan.assumptions) for each in (stated, assumed)] == [False, True]


def test_offloading_frees_nothing_where_the_gpu_shares_the_machines_ram(tmp_path):
    def saved(gpus):
        def rollout(offload):
            changes = {"actor_rollout_ref.actor.fsdp_config.optimizer_offload": offload}
            phases = bench(tmp_path, changes, gpus=gpus).plan.memory.phases
            return next(phase.gib for phase in phases if phase.name == "rollout")

        return rollout(offload=False) - rollout(offload=True)

    assert saved("8xGB10") == 0 < saved("8xH200")
