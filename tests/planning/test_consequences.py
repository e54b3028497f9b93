import json
import random

import pytest

from rltui.cli import main
from rltui.findings import MILDEST_FIRST, Fix
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from tests.planning.launches import ACTOR, MICRO, ROLLOUT, bench, write_script

GROUP, MINI, LOG_PROB = f"{ROLLOUT}.n", f"{ACTOR}.ppo_mini_batch_size", f"{ROLLOUT}.log_prob_micro_batch_size_per_gpu"
TRL_KEYS = ("per_device_train_batch_size", "gradient_accumulation_steps", "num_generations", "save_steps", "seed")
SHELL_VALUES = ("8", "$A", '"${A}"', "$B", "$C", "${L[0]}", "${L[1]}", "$((A * 2))", "${U:-$A}", "$D", "$1", "$E")
VARIABLES = "A=8; B=${B:-8}; C=$A; D=$((B / 2)); L=($A 8); export E=$B\n"


def verl_script(rng, folder):
    keys = (MICRO, GROUP, MINI, LOG_PROB, "trainer.save_freq", "trainer.test_freq")
    values = {key: rng.choice(SHELL_VALUES) for key in keys}
    values["trainer.test_freq"] = rng.choice((values["trainer.test_freq"], "'${trainer.save_freq}'"))
    script = write_script(folder, values, VARIABLES).read_text()
    (folder / "train.sh").write_text(script.replace(' "$@"', ""))
    return "train.sh", "verl@0.4.1", keys


def trl_flags(rng, folder):
    flags = " ".join(f"--{key}{rng.choice(' =')}{rng.choice(SHELL_VALUES)}" for key in TRL_KEYS)
    (folder / "train.sh").write_text(f"{VARIABLES}trl grpo {flags}\n")
    return "train.sh", "trl", TRL_KEYS


def trl_heredoc(rng, folder):
    lines = "".join(f"{key}: {rng.choice(SHELL_VALUES).strip(chr(34))}\n" for key in TRL_KEYS[1:])
    script = f"{VARIABLES}cat >c.yaml <<EOF\n{lines}EOF\ntrl grpo --config c.yaml --{TRL_KEYS[0]} $A\n"
    (folder / "train.sh").write_text(script)
    return "train.sh", "trl", TRL_KEYS


def trl_anchors(rng, folder):
    keys = rng.sample(TRL_KEYS, len(TRL_KEYS))
    values = ["&a 8", "&b 8", *(rng.choice(("*a", "*b", "8")) for _ in keys[2:])]
    (folder / "c.yaml").write_text("".join(f"{key}: {value}\n" for key, value in zip(keys, values, strict=True)))
    return "c.yaml", "trl", TRL_KEYS


def nemo_merges(rng, folder):
    sizes = ("train_micro_batch_size", "logprob_batch_size")
    second = rng.choice(("*n", "8", "${policy.train_micro_batch_size}"))
    user = rng.choice(("*policy", "{<<: *policy}", f"\n  <<: *policy\n  {sizes[1]}: *n"))
    text = f"policy: &policy\n  {sizes[0]}: &n 8\n  {sizes[1]}: {second}\nteacher: {user}\ngrpo:\n  val_period: *n\n"
    (folder / "c.yaml").write_text(text)
    return (
        "c.yaml",
        "nemo-rl",
        ("grpo.val_period", *(f"{role}.{size}" for role in ("policy", "teacher") for size in sizes)),
    )


@pytest.mark.parametrize("write", [verl_script, trl_flags, trl_heredoc, trl_anchors, nemo_merges])
def test_saved_and_read_again_only_the_asked_keys_and_the_named_ones_changed(tmp_path, write):
    rng, offers = random.Random(12), 0
    for _ in range(12):
        name, trainer, keys = write(rng, tmp_path)
        request = PlanRequest(str(tmp_path / name), args=("8",), gpus="8xH100", trainer=trainer, workdir=str(tmp_path))
        workbench = Workbench(request)
        before, asked = (
            workbench.plan.config.values,
            {key: rng.choice((6, 10)) for key in rng.sample(keys, rng.choice((1, 1, 2)))},
        )
        workbench.apply(Fix("", set=asked))
        first = workbench.consequences
        if shares := bool(first.spared) and rng.random() < 0.4:
            workbench.change_shared()
        named = {key: moved.after for key, moved in workbench.consequences.computed.items() if key[0] != "$"}
        workbench.save()
        after = Workbench(workbench.request).plan.config.values
        assert {key: value for key, value in after.items() if value != before[key]} == asked | named
        if shares:
            assert all(after[key] == moved.after for key, moved in first.sharing.items() if key[0] != "$")
        elif write is not nemo_merges:  # Whatever took the very value is a copy, unless it is interpolated.
            assert not [key for key in keys if named.get(key) in asked.values() and key != "trainer.test_freq"]
        offers += bool(first.spared)
    assert offers


def test_keys_that_all_get_one_value_go_on_sharing_their_variable(tmp_path):
    workbench = bench(tmp_path, {MICRO: "$N", LOG_PROB: "$N"}, "N=8", settings={MICRO: "2", LOG_PROB: "2"})
    assert [line for line in workbench.diff().splitlines()[2:] if line[0] in "+-"] == ["-N=8", "+N=2"]


def test_a_fix_holds_a_computed_setting_that_would_change_the_experiment(tmp_path):
    workbench = bench(tmp_path, {MICRO: "$N", MINI: "$((N + 40))", LOG_PROB: "$((N * 2))"}, "N=24")
    fix = next(fix for finding in workbench.plan.findings for fix in finding.fixes if MICRO in fix.set)
    assert (fix.set[MINI], fix.computed, fix.effect != "experiment") == (64, {LOG_PROB: 2 * fix.set[MICRO]}, True)
    workbench.apply(fix)
    assert workbench.plan.config.values[MINI] == 64


def test_a_fixs_effect_counts_what_follows_from_it(tmp_path):
    workbench = bench(tmp_path, {MICRO: "$N", "data.train_files": "[n$N.parquet]"}, "N=24")
    fix = next(fix for finding in workbench.plan.findings for fix in finding.fixes if MICRO in fix.set)
    assert (fix.effect, fix.computed) == ("experiment", {"data.train_files": [f"n{fix.set[MICRO]}.parquet"]})


@pytest.mark.parametrize("group", ["$N", "$((N / 8))"])
def test_fit_offers_the_mildest_first_and_keeps_the_experiment(tmp_path, group):
    workbench = bench(tmp_path, {MICRO: "$N", GROUP: group, "data.max_response_length": 4096}, "N=64")
    before, options = workbench.plan.config.values[GROUP], workbench.fit().options
    effects = [option.fix.effect for option in options]
    assert MICRO in options[0].fix.set
    assert effects == sorted(effects, key=MILDEST_FIRST.index)
    assert "experiment" not in effects
    assert {workbench.preview(option.fix).config.values[GROUP] for option in options} == {before}


def test_the_command_names_what_followed_and_what_was_left(tmp_path, capsys):
    changes = {MICRO: "$N", GROUP: "$N", "data.train_batch_size": "$B", MINI: "$((B / 4))"}
    script = write_script(tmp_path, changes, "N=8; B=256")
    command = ["plan", str(script), "--gpus", "8xH100", "--set", f"{MICRO}=2", "--set", "train_batch_size=512"]
    main([*command, "--plain"])
    text = capsys.readouterr().out
    assert all(part in text for part in (f"{MINI} 64 → 128", "Left $N alone", "--shared", f"{GROUP} 8 → 2"))
    main([*command, "--json"])
    left = json.loads(capsys.readouterr().out)
    assert (left["config"][GROUP], left["computed"][MINI]) == (8, {"before": 64, "after": 128})
    assert (left["shared"]["left"], left["shared"]["would_change"][GROUP]["after"]) == (["$N"], 2)
    main([*command, "--json", "--shared"])
    shared = json.loads(capsys.readouterr().out)
    assert (shared["config"][GROUP], shared["computed"][GROUP]["after"], shared["shared"]) == (2, 2, None)
