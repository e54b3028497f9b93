from dataclasses import replace
from math import hypot, sqrt

import pytest
from pytest import approx  # noqa: PT013

from rltui.memory.correction import Comparison
from rltui.memory.engine import kv_bytes_per_token
from rltui.memory.estimate import estimate, own_phases_gib, verdict
from rltui.workload.estimate import MeasuredPeak
from rltui.workload.hardware import GIB, Gpu
from rltui.workload.roles import Engine, Lengths, Lora, Pass, RealLengths, Role
from tests.memory.jobs import BATCH, H100, QWEN_7B, grpo, parts, phase, shape

BYTE_EACH = 7_615_616_512 / GIB
"""GiB that one byte for each of Qwen2.5-7B's parameters comes to."""
ZERO = {"weight_dtype": "bf16", "master_weights": True}


@pytest.mark.parametrize(
    ("actor", "weights", "gradients", "optimizer"),
    [
        ({"sharding": "fsdp"}, 4 / 8, 4 / 8, 8 / 8),
        ({"sharding": "fsdp2"}, 4 / 8, 4 / 8, 8 / 8),
        ({"sharding": "ddp"}, 4, 4, 8),
        ({"sharding": "ddp", "weight_dtype": "bf16"}, 2, 2, 4),
        ({"sharding": "zero1", **ZERO}, 2, 2, 12 / 8),
        ({"sharding": "zero2", **ZERO}, 2, 2 / 8, 12 / 8),
        ({"sharding": "zero3", **ZERO}, 2 / 8, 2 / 8, 12 / 8),
        ({"sharding": "zero2", "offload_optimizer": "always", **ZERO}, 2, 0, 0),
        ({"sharding": "megatron", "weight_dtype": "bf16", "tensor_parallel": 2, "shards": 4}, 1, 2, 12 / 8),
        ({"sharding": "megatron", "weight_dtype": "bf16", "sequence_parallel": 2, "shards": 4}, 2, 4, 12 / 8),
        ({"sharding": "megatron", "weight_dtype": "bf16", "pipeline_parallel": 2, "shards": 4}, 1, 2, 12 / 8),
    ],
)
def test_bytes_of_state_for_each_parameter(actor, weights, gradients, optimizer):
    update = parts(estimate(grpo(**actor), H100), "actor-update")
    found = [update.get(name, 0) / BYTE_EACH for name in ("weights", "gradients", "optimizer")]
    assert found == approx([weights, gradients, optimizer], rel=1e-4)


def test_expert_parallelism_divides_the_experts_weights_but_not_their_optimizer_state_twice():
    moe = {"model": shape("Qwen3-30B-A3B"), "sharding": "megatron", "weight_dtype": "bf16"}
    whole, divided = (parts(estimate(grpo(**moe, expert_parallel=n), H100), "actor-update") for n in (1, 8))
    experts = 48 * 128 * 3 * 2048 * 768 * 2 / GIB
    assert whole["weights"] - divided["weights"] == approx(experts * 7 / 8)
    assert whole["optimizer"] == approx(divided["optimizer"])


def test_offloading_when_idle_frees_the_rollout_but_not_the_update():
    kept, offloaded = estimate(grpo(), H100), estimate(grpo(offload_weights="idle", offload_optimizer="idle"), H100)
    assert phase(offloaded, "actor-update").gib == phase(kept, "actor-update").gib
    assert phase(kept, "rollout").gib - phase(offloaded, "rollout").gib == approx(12 / 8 * BYTE_EACH)
    assert {"weights", "optimizer"} & set(parts(offloaded, "log-probs")) == {"weights"}
    assert offloaded.host_gib - kept.host_gib == approx(12 * BYTE_EACH)


def test_lora_trains_and_saves_only_its_adapters():
    result = estimate(grpo(lora=Lora(16)), H100)
    adapters = 40_370_176
    assert parts(result, "actor-update")["optimizer"] == approx(adapters * 8 / 8 / GIB)
    assert result.checkpoint_gib == approx(adapters * 12 / GIB)
    assert estimate(grpo(), H100).checkpoint_gib == approx(12 * BYTE_EACH)


def test_a_critic_stays_beside_the_actor_and_has_no_logits():
    critic = Role("critic", QWEN_7B, "fsdp", shards=8, checkpointing=True, train=BATCH, infer=BATCH)
    result = estimate(grpo(others=[critic]), H100)
    assert "critic optimizer" in parts(result, "actor-update")
    assert "logits" not in parts(result, "critic-update")


def test_an_engine_on_its_own_gpus_shares_no_phase_with_the_trainer():
    result = estimate(grpo(engine={"pool": "rollout", "sleep": "never"}), H100)
    assert phase(result, "rollout").role == "rollout"
    assert "weights" not in parts(result, "rollout")
    assert "engine weights" not in parts(result, "actor-update")


@pytest.mark.parametrize(
    ("sleep", "kept"),
    [("never", {"engine weights", "KV cache"}), ("cache", {"engine weights"}), ("to-host", set()), ("discard", set())],
)
def test_what_the_engine_keeps_during_the_update(sleep, kept):
    result = estimate(grpo(engine={"sleep": sleep}), H100)
    assert {"engine weights", "KV cache"} & set(parts(result, "actor-update")) == kept
    assert result.train_allocated_gib == estimate(grpo(), H100).train_allocated_gib


@pytest.mark.parametrize(
    ("share_of", "lost"),
    [("total", 0), ("total-must-be-free", 0), ("total-with-others", 10), ("free", 5), ("free-for-kv", 5)],
)
def test_cache_lost_to_ten_gib_of_other_processes(share_of, lost):
    job = grpo(engine={"share_of": share_of})
    alone, beside = (parts(estimate(job, replace(H100, used_bytes=n * GIB)), "rollout")["KV cache"] for n in (0, 10))
    assert alone - beside == approx(lost)


def test_vllms_profiled_step_is_what_its_log_reports():
    """A 7B Qwen's log: `model weights take 14.27GiB; ... PyTorch activation peak memory takes 1.39GiB`."""
    assert parts(estimate(grpo(), H100), "rollout")["KV cache"] == approx(0.5 * 80 - 14.27 - 1.39, abs=0.15)


@pytest.mark.parametrize(
    ("name", "gpus", "expected"),
    [("Qwen2.5-7B", 1, 57344), ("Qwen2.5-7B", 4, 14336), ("Qwen2.5-7B", 8, 14336), ("DeepSeek-V3", 8, 70272)],
)
def test_kv_bytes_per_token(name, gpus, expected):
    assert kv_bytes_per_token(Engine("vllm", shape(name), tensor_parallel=gpus)) == expected


@pytest.mark.parametrize(
    ("engine", "risk", "problem"),
    [
        ({"share": 0.15}, "no-room-for-cache", "no-room-for-cache"),
        ({"share": 0.19}, "no-room-for-cache", None),
        ({"share": 0.3, "max_length": 500_000}, "no-room-for-cache", "no-room-for-cache"),
        ({"share": 0.97, "share_of": "total-must-be-free"}, "share-not-free", "share-not-free"),
        ({"share": 0.5}, None, None),
    ],
)
def test_an_engine_that_may_not_start_is_told_from_one_that_will_not(engine, risk, problem):
    result = estimate(grpo(engine=engine), H100)
    assert (result.engine_risk, result.engine_problem) == (risk, problem)


def test_syncing_the_whole_model_gathers_it():
    sync = parts(estimate(grpo(engine={"sync": "whole-model"}), H100), "weight-sync")
    assert sync["gathered weights"] == approx(2 * BYTE_EACH)


def logits_tokens(batch, real=None, **actor):
    update = parts(estimate(grpo(batch=replace(batch, log_probs="log-softmax"), **actor), H100, real), "actor-update")
    return update["logits"] * GIB / (152064 * 6)


SHORT = RealLengths("an earlier run", prompt_mean=100, prompt_max=200, response_mean=300, response_max=600)


@pytest.mark.parametrize(
    ("batch", "real", "tokens"),
    [
        (Pass(sequences=16), None, 16 * 2048),
        (Pass(sequences=16), SHORT, 16 * 400 + 4 * hypot(0.25 * 100, 0.4 * 300) * sqrt(16)),
        (Pass(sequences=16, padding="longest"), SHORT, 16 * 800),
        (Pass(sequences=16, padding="cap"), SHORT, 16 * 2048),
        (Pass(sequences=16, padding="cap", logits_over="response"), SHORT, 16 * 1024),
        (Pass(sequences=16, available=4), None, 4 * 2048),
        (Pass(token_budget=24000), SHORT, 24000),
        (Pass(token_budget=24000, available=8), None, 8 * 2048),
    ],
)
def test_tokens_in_the_heaviest_micro_batch(batch, real, tokens):
    assert logits_tokens(batch, real) == approx(tokens)


def test_real_prompts_replace_an_assumed_length_where_nothing_caps_them():
    uncapped = Lengths(512, 1024, 1536, prompt_capped=False)
    long = RealLengths("the data", prompt_mean=900, prompt_max=3000)
    assert logits_tokens(Pass(sequences=4, padding="longest"), long, lengths=uncapped) == approx(4 * 4024)
    assert "assumed to be 512" in estimate(grpo(lengths=uncapped), H100).lengths_basis


def test_an_update_that_fits_one_token_budget_holds_no_earlier_gradients():
    one, several = (estimate(grpo(batch=Pass(token_budget=32768, available=n)), H100) for n in (16, 64))
    assert several.train_allocated_gib - one.train_allocated_gib == approx(4 / 8 * BYTE_EACH)


def test_sequence_parallelism_divides_sequences_but_not_a_token_budget():
    assert logits_tokens(Pass(sequences=16), sequence_parallel=2) == approx(8 * 2048)
    assert logits_tokens(Pass(token_budget=9000), sequence_parallel=2) == approx(9000)


def test_unknown_lengths_are_never_a_certain_failure_but_padding_to_the_cap_is():
    long = Lengths(1024, 16384, 17408)
    unpadded, padded = (estimate(grpo(lengths=long, batch=Pass(32, padding=p)), H100) for p in ("removed", "cap"))
    assert unpadded.verdict == padded.verdict == "oom"
    assert unpadded.low_gib < 80 < padded.low_gib
    assert "caps" in unpadded.lengths_basis


def test_measured_lengths_raise_the_low_end_and_typical_ones_do_not():
    job = grpo(lengths=Lengths(1024, 16384, 17408), batch=Pass(32))
    real = RealLengths("an earlier run", prompt_mean=100, response_mean=8000)
    assert estimate(job, H100, replace(real, typical=True)).low_gib < 80 < estimate(job, H100, real).low_gib


def test_the_high_end_is_responses_at_their_cap():
    result = estimate(grpo(lengths=Lengths(1024, 8192, 9216), batch=Pass(16)), H100, SHORT)
    assert result.verdict == "fits"
    assert result.high_gib > 80
    assert "8,192" in result.high_cause
    assert "an earlier run" in result.lengths_basis


def test_other_processes_count_toward_the_peak_but_not_the_jobs_own():
    alone, beside = estimate(grpo(), H100), estimate(grpo(), replace(H100, used_bytes=45 * GIB))
    assert beside.peak_gib == approx(alone.peak_gib + 45)
    assert beside.uncorrected_gib == approx(alone.uncorrected_gib)
    assert (alone.verdict, beside.verdict) == ("fits", "oom")


def run_over_by(gib, **how):
    return Comparison(MeasuredPeak("a", 50 + gib, 50, **how))


@pytest.mark.parametrize(
    ("runs", "added"),
    [
        ([run_over_by(5)], 5),
        ([run_over_by(-5)], 0),
        ([run_over_by(0), run_over_by(5), run_over_by(40)], 5),
        ([run_over_by(-5), run_over_by(10, lower_bound=True)], 10),
    ],
)
def test_other_jobs_only_raise_the_estimate_and_with_a_part_of_their_own(runs, added):
    plain, corrected = estimate(grpo(), H100), estimate(grpo(), H100, earlier=runs)
    assert corrected.peak_gib == approx(plain.peak_gib + added)
    assert parts(corrected, corrected.peak_phase).get("measured correction", 0) == added
    assert (corrected.uncorrected_gib, corrected.low_gib) == (plain.peak_gib, plain.low_gib)


@pytest.mark.parametrize("died", [False, True])
def test_the_same_job_lowers_only_the_phases_above_its_peak_unless_it_died(died):
    own = own_phases_gib(grpo(), H100, None)
    measured = sorted(own)[-3]
    run = Comparison(MeasuredPeak("a", measured, max(own), lower_bound=died), own)
    phases = [phase.gib for phase in estimate(grpo(), H100, earlier=[run]).phases]
    assert phases == approx(own if died else [min(gib, measured) for gib in own])


def test_without_a_gpu_the_phases_that_need_no_card_remain():
    result = estimate(grpo(), None)
    assert (result.verdict, result.peak_gib, result.kv_cache_tokens) == ("unknown", None, None)
    assert [each.name for each in result.phases] == [
        "start-up",
        "weight-sync",
        "log-probs",
        "actor-update",
        "checkpoint",
    ]
    assert result.train_allocated_gib == estimate(grpo(), H100).train_allocated_gib


@pytest.mark.parametrize(
    "job",
    [grpo(shards=0), grpo(batch=Pass(-1)), grpo(batch=Pass()), grpo(batch=Pass(10**400)), grpo(engine={"share": 60})],
)
def test_impossible_settings_give_unknown(job):
    result = estimate(job, H100)
    assert result.verdict == "unknown"
    assert result.reason


@pytest.mark.parametrize(("peak", "expected"), [(71.9, "fits"), (72.1, "tight"), (87.9, "tight"), (88.1, "oom")])
def test_tight_is_within_a_tenth_of_capacity_either_way(peak, expected):
    assert verdict(peak, 80) == expected


def test_a_formula_holds_the_users_numbers():
    formulas = {part.name: part.formula for part in phase(estimate(grpo(), H100), "actor-update").parts}
    assert formulas["optimizer"] == "7.62B params x 8 bytes / 8 GPUs"
    assert formulas["activations"] == "8,192 tokens x 28 layers x 7.0 KiB (checkpointed)"


def test_checkpointing_parts_of_a_layer_keeps_more_than_its_input():
    def kept(**actor):
        return parts(estimate(grpo(**actor), H100), "actor-update")["activations"]

    mlp = 4 * 2048 * QWEN_7B.layers * 8 * QWEN_7B.intermediate / GIB
    assert kept(checkpointed="modules") == approx(4 * kept())
    assert kept(checkpointed="mlp") == approx(kept(checkpointing=False) - mlp)


@pytest.mark.parametrize("sharding", ["zero1", "zero2"])
def test_offloading_zero_checks_the_largest_gradient_for_overflow(sharding):
    def update(**actor):
        job = grpo(lengths=Lengths(64, 64, 128), sharding=sharding, **ZERO, **actor)
        return parts(estimate(job, H100), "actor-update")

    assert update(offload_optimizer="always")["gradient norm"] == approx(QWEN_7B.vocab * QWEN_7B.hidden * 11 / GIB)
    assert "gradient norm" not in update()


def test_dtensors_sequence_parallelism_can_save_five_gathered_inputs_a_layer():
    def kept(saves):
        job = grpo(sharding="fsdp2", tensor_parallel=2, shards=4, checkpointing=False, saves_gathered_inputs=saves)
        return parts(estimate(job, H100), "actor-update")["activations"]

    assert kept(saves=True) - kept(saves=False) == approx(4 * 2048 * QWEN_7B.layers * 5 * 2 * QWEN_7B.hidden / GIB)


def test_an_engine_that_will_not_start_is_out_of_memory_under_capacity():
    refused, doubtful = (estimate(grpo(engine={"share": share}), H100) for share in (0.15, 0.19))
    assert (refused.verdict, refused.only_the_engine_lacks_room) == ("oom", True)
    assert refused.peak_gib < 0.9 * refused.capacity_gib
    assert (doubtful.verdict, doubtful.only_the_engine_lacks_room) == ("fits", False)


def cache_gib(job, gpu=H100):
    return parts(estimate(job, gpu), "rollout")["KV cache"]


def test_megatrons_gradients_and_master_weights_are_there_when_the_engine_starts():
    def cache(**offload):
        engine = {"share": 0.9, "share_of": "total-with-others"}
        return cache_gib(grpo(engine=engine, sharding="megatron", weight_dtype="bf16", tensor_parallel=4, **offload))

    assert cache(offload_gradients="idle") - cache() == approx(4 * BYTE_EACH / 4)
    assert cache(offload_optimizer="idle") - cache() == approx(4 * BYTE_EACH / 4 / 8)


def test_an_engine_that_starts_first_finds_the_card_empty():
    later, first = (grpo(engine={"share_of": "total-with-others", "starts_first": first}) for first in (False, True))
    assert cache_gib(first) - cache_gib(later) == approx(4 * BYTE_EACH / 8 + 1)  # The weights, and NCCL.


@pytest.mark.parametrize(
    ("name", "gib", "share_of", "sequences"),
    [
        ("H100", 80, "total-must-be-free", "1,024"),
        ("NVIDIA A100-SXM4-80GB", 80, "total-with-others", "1,024"),
        ("NVIDIA A100-SXM4-80GB", 80, "total-must-be-free", "256"),
        ("L40S", 45, "total-must-be-free", "256"),
        ("H100", 80, "total", "256"),
    ],
)
def test_vllms_default_step_depends_on_its_release_and_the_card(name, gib, share_of, sequences):
    result = estimate(grpo(engine={"share_of": share_of}), Gpu(0, name, gib * GIB))
    formulas = {part.name: part.formula for part in phase(result, "rollout").parts}
    assert formulas["engine activations"].endswith(f"for {sequences} sequences")


@pytest.mark.parametrize(
    ("capability", "shards", "gib"),
    [((9, 0), 16, 1.75), ((9, 0), 4, 1.375), ((9, 0), 2, 1), ((8, 0), 8, 1), (None, 8, 1)],
)
def test_nccl_takes_more_behind_an_nvswitch(capability, shards, gib):
    result = estimate(grpo(shards=shards), replace(H100, compute_capability=capability))
    assert parts(result, "actor-update")["NCCL"] == approx(gib)


def test_a_full_card_strands_part_of_the_largest_tensor_unless_segments_expand():
    job = grpo(batch=replace(BATCH, sequences=128))
    logits_gib = 128 * 2048 * QWEN_7B.vocab * 2 / GIB
    assert parts(estimate(job, H100), "actor-update")["allocator slack"] == approx(0.65 * logits_gib)
    assert "allocator slack" not in parts(estimate(replace(job, expandable_segments=True), H100), "actor-update")


def test_zeros_secondary_partition_is_a_second_copy_of_the_weights():
    held = parts(estimate(grpo(sharding="zero3", shards=32, secondary_shards=8, **ZERO), H100), "actor-update")
    assert (held["weights"], held["secondary weights"]) == approx((2 * BYTE_EACH / 32, 2 * BYTE_EACH / 8))
