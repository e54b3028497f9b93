"""Fixes that the planner works out from a crash."""

import threading

import pytest

from rltui.cli.following import print_events
from rltui.diagnosis.fixes.failed_allocation import read_allocation
from rltui.diagnosis.investigation import Investigation
from rltui.diagnosis.snapshot import JobStatus
from rltui.hosts.local import LocalHost
from rltui.runs.watch.log_watch import LogWatch
from tests.diagnosis.reading import PAST_THE_HEAD, prefixed
from tests.logs.memory_source import MemorySource
from tests.planning.launches import ACTOR, MICRO, ROLLOUT, SETTINGS, bench
from tests.servers.basics import eventually

LONG = {MICRO: 8, "data.max_response_length": 8192}
STEPS = "".join(f"step:{step} - response_length/mean:{step * 2000} - actor/grad_norm:1\n" for step in (1, 2, 3))


def oom(
    asked="13.91 GiB", free="9.42 GiB", holders="this process has 69.68 GiB memory in use.", used=63.2, unused=2.87
):
    return (
        f"CUDA out of memory. Tried to allocate {asked}. GPU 0 has a total capacity of 79.11 GiB of which {free} is "
        f"free. {holders} Of the allocated memory {used} GiB is allocated by PyTorch, and {unused} GiB is reserved by "
        "PyTorch but unallocated."
    )


def crash(function, error):
    return f'Traceback (most recent call last):\n  File "/srv/verl/workers/x.py", line 9, in {function}\n{error}\n'


def traced(changes):
    return (
        "+ python3 -m verl.trainer.main_ppo " + " ".join(f"{k}={v}" for k, v in {**SETTINGS, **changes}.items()) + "\n"
    )


def cause_of(log, **options):
    return Investigation([MemorySource(log.encode())], **options).scan().root_cause


def out_of_memory(changes, function="update_actor", message=None):
    return cause_of(traced(changes) + STEPS + crash(function, f"torch.OutOfMemoryError: {message or oom()}"))


def test_an_update_gets_the_exact_micro_batch_and_the_new_peak_from_the_log_alone():
    cause = out_of_memory(LONG)
    fix = cause.fixes[0]
    assert list(fix.set) == [MICRO]
    assert fix.set[MICRO] in (1, 2, 4)
    assert fix.peak_gib < 79.11 * 0.9
    assert f"→ {fix.peak_gib:.0f} GiB" in fix.text
    assert "Responses grew from 2,000 to 6,000 tokens" in cause.cause


def test_the_edit_is_for_the_phase_that_failed():
    key = f"{ROLLOUT}.log_prob_micro_batch_size_per_gpu"
    assert list(out_of_memory({**LONG, MICRO: 1, key: 64}, "compute_log_prob").fixes[0].set) == [key]


def test_a_token_budget_is_lowered_and_the_micro_batch_that_it_voids_is_not_offered():
    budget = f"{ACTOR}.ppo_max_token_len_per_gpu"
    fixes = out_of_memory({**LONG, f"{ACTOR}.use_dynamic_bsz": True, budget: 65536}).fixes
    assert 8704 <= fixes[0].set[budget] < 65536
    assert not [fix for fix in fixes if MICRO in fix.set]


def test_no_peak_is_claimed_when_the_estimate_cannot_explain_the_crash():
    fixes = out_of_memory({"actor_rollout_ref.model.path": "Qwen/Qwen2.5-0.5B", MICRO: 2}).fixes
    assert fixes[0].set == {MICRO: 1}
    assert all(fix.peak_gib is None for fix in fixes)


def test_a_launch_file_gives_the_config_that_the_log_lacks(tmp_path):
    log = STEPS + crash("update_actor", f"torch.OutOfMemoryError: {oom()}")
    assert not any(fix.peak_gib for fix in cause_of(log).fixes)
    assert cause_of(log, launch=lambda: bench(tmp_path, LONG, gpus=None)).fixes[0].peak_gib


def test_another_process_is_blamed_only_when_it_made_the_difference():
    holders = "Process 11 has 40.00 GiB memory in use. Process 22 has 38.00 GiB memory in use."
    cause = out_of_memory({}, message=oom("2.00 GiB", "1.11 GiB", holders, used=35, unused=1))
    assert "held 40 of 79 GiB" in cause.cause
    assert cause.fixes[0].command == "nvidia-smi"
    alone = oom("2.00 GiB", "1.11 GiB", "Process 22 has 78.00 GiB memory in use.", used=75, unused=1)
    assert "Other processes" not in out_of_memory({}, message=alone).cause


def test_fragmentation_is_told_apart_and_gets_a_setting_that_vllm_accepts():
    cause = cause_of(STEPS + crash("update_actor", f"torch.OutOfMemoryError: {oom('12.00 GiB', used=45, unused=21.5)}"))
    assert "fragmented: 21.5 GiB" in cause.cause
    assert cause.fixes[0].env == {"PYTORCH_CUDA_ALLOC_CONF": "max_split_size_mb:512"}


def test_the_older_wording_is_read_too():
    found = read_allocation(
        "CUDA out of memory. Tried to allocate 512.00 MiB (GPU 0; 39.41 GiB total capacity; 30.00 GiB already "
        "allocated; 256.00 MiB free; 37.50 GiB reserved in total by PyTorch)"
    )
    assert (found.asked, found.capacity, found.free, found.stranded, found.others) == (0.5, 39.41, 0.25, 7.5, 0)
    assert read_allocation("CUDA error: out of memory") is None


@pytest.mark.parametrize(
    "error", ["AssertionError", "AssertionError: only support equal chunk. Got size of DataProto 2048 and chunk 6."]
)
def test_a_divisibility_assert_gets_values_that_are_valid(tmp_path, error):
    changes = {"trainer.n_gpus_per_node": 6}
    cause = cause_of(crash("fit", error), launch=lambda: bench(tmp_path, changes))
    assert cause.category == "batch-split"
    after = bench(tmp_path, changes).preview(cause.fixes[0])
    assert after.batch.samples_per_step % after.batch.world_size == 0


def test_a_rule_that_captures_both_numbers_gets_the_nearest_values_with_no_config(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "rltui/rules").mkdir(parents=True)
    (tmp_path / "rltui/rules/mine.yaml").write_text(
        "version: 1\nrules:\n  - {id: mine, category: batch-split, title: Uneven, cause: Uneven.,\n"
        "     match: {message: 'cannot deal (?P<dividend>\\d+) among (?P<divisor>\\d+)'}}\n"
    )
    cause = cause_of(crash("fit", "ValueError: cannot deal 256 among 6"))
    assert "252 or 258 in place of 256, or 4 or 8 in place of 6" in cause.cause


def test_advice_that_both_the_rule_and_the_planner_give_is_shown_once():
    cause = cause_of(traced({"trainer.colour": "red"}) + "Could not override 'trainer.colour'.\n")
    assert "In this config" in cause.cause
    assert [fix.text.split()[0] for fix in cause.fixes] == ["Remove", "Add"]


OUT_OF_MEMORY = crash("update_actor", f"torch.OutOfMemoryError: {oom()}")


@pytest.mark.parametrize("lead", ["", PAST_THE_HEAD], ids=["at the start", "far in"])
def test_the_command_that_ray_announces_is_planned_like_a_traced_one(lead):
    announced = traced(LONG).replace("+ ", "Running entrypoint for job raysubmit_aB3: ", 1)
    cause = cause_of(lead + announced + STEPS + OUT_OF_MEMORY)
    assert cause.fixes[0].peak_gib
    assert cause.fixes == out_of_memory(LONG).fixes


def test_the_root_cause_is_shown_and_the_log_is_read_on_while_the_planner_works():
    may_open, source = threading.Event(), MemorySource((traced(LONG) + STEPS + OUT_OF_MEMORY).encode())

    def slow_launch():
        may_open.wait()

    with Investigation([source], job=JobStatus(exit_code=1), launch=slow_launch) as investigation:
        investigation.start()
        first = eventually(lambda: (now := investigation.snapshot()).root_cause and now)
        source.append(b"one more line\n")
        eventually(lambda: investigation.snapshot().lines > first.lines)
        assert (first.root_cause.id, first.planning, investigation.snapshot().over) == ("cuda-oom-update", True, False)
        may_open.set()
        last = eventually(lambda: (now := investigation.snapshot()).over and now)
    assert last.root_cause.fixes[0].peak_gib
    assert last.root_cause is last.findings[0]
    assert list(last.marks.findings.values()) == [last.root_cause]


def test_a_followed_log_prints_its_root_cause_once_and_with_the_planned_fixes(capsys):
    source = MemorySource((traced(LONG) + STEPS + OUT_OF_MEMORY).encode())
    with LogWatch("log", [source], LocalHost(), None, None) as watch:
        watch.investigation.set_job(JobStatus(exit_code=1))
        print_events(watch, as_json=True)
    [told] = [line for line in capsys.readouterr().out.splitlines() if "cuda-oom-update" in line]
    assert "actor-update peak" in told


def test_the_count_of_ranks_keeps_up_with_a_followed_log_and_planning_is_not_repeated():
    opened, source = [], MemorySource((traced(LONG) + STEPS).encode())
    investigation = Investigation([source], job=JobStatus(running=False), launch=lambda: opened.append(1))
    for rank in range(4):
        source.append(prefixed(f"[rank{rank}]: ", OUT_OF_MEMORY).encode())
        cause = investigation.poll().root_cause
    assert "4 ranks logged it" in cause.cause
    assert cause.fixes[0].peak_gib
    assert len(opened) == 1
