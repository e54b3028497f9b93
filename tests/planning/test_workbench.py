import pytest

from rltui.findings import Fix, InputError
from rltui.planning.request import PlanRequest
from rltui.planning.saving import ChangedFile, ChangedMeanwhileError
from rltui.planning.values import format_value, parse_lengths, parse_value
from rltui.planning.workbench import Workbench
from tests.planning.launches import MICRO, MODEL, bench, write_script


def test_saving_changes_only_the_variable_that_wins(tmp_path):
    workbench = bench(tmp_path, {MICRO: "$MICRO"}, "MICRO=1  # old\nMICRO=4  # new")
    before = (tmp_path / "train.sh").read_text()
    workbench.set(MICRO, 8)
    assert workbench.dirty
    assert workbench.plan.batch.micro_batch_per_gpu == 8
    assert workbench.save() == [str(tmp_path / "train.sh")]
    assert (tmp_path / "train.sh").read_text() == before.replace("MICRO=4", "MICRO=8")
    assert not workbench.dirty


def test_undo_and_redo_reach_across_a_save(tmp_path):
    workbench = bench(tmp_path)
    before = (tmp_path / "train.sh").read_text()
    workbench.set(MICRO, 8)
    workbench.save()
    assert workbench.undo()
    assert not workbench.undo()
    assert workbench.redo()
    assert not workbench.dirty
    workbench.undo()
    workbench.save()
    assert (tmp_path / "train.sh").read_text() == before


def test_undoing_a_supplied_variable_brings_back_the_trainer_too(tmp_path):
    (tmp_path / "train.sh").write_text("python3 -m $ENTRY\n")
    workbench = Workbench(PlanRequest(str(tmp_path / "train.sh"), gpus="8xH100"))
    workbench.supply("ENTRY", "verl.trainer.main_ppo")
    workbench.supply("ENTRY", "openrlhf.cli.train_ppo_ray")
    moves = (workbench.undo, workbench.undo, workbench.redo, workbench.redo)
    trainers = [move() and workbench.plan.trainer for move in moves]
    assert [trainer and trainer.name for trainer in trainers] == ["verl", None, "verl", "openrlhf"]


def test_a_file_that_changed_meanwhile_is_kept_and_the_edit_is_made_anew(tmp_path):
    workbench = bench(tmp_path)
    workbench.set(MICRO, 8)
    theirs = write_script(tmp_path, before="# theirs").read_text()
    with pytest.raises(ChangedMeanwhileError):
        workbench.save()
    assert (tmp_path / "train.sh").read_text() == theirs
    workbench.reload()
    workbench.save()
    assert (tmp_path / "train.sh").read_text() == theirs.replace(f"{MICRO}=4", f"{MICRO}=8")


def test_files_that_were_changed_removed_or_made_since_planning_are_listed(tmp_path):
    for name in ("changed", "removed", "same"):
        (tmp_path / f"{name}.sh").write_text("A=1\n")
    workbench = bench(tmp_path, before="for name in changed removed same made; do source $name.sh; done")
    workbench.set(MICRO, 8)
    assert workbench.changed_on_disk() == []
    (tmp_path / "removed.sh").unlink()
    for name in ("changed", "made"):
        (tmp_path / f"{name}.sh").write_text("A=2\n")
    assert workbench.changed_on_disk() == [
        ChangedFile(str(tmp_path / "changed.sh"), "A=1\n", "A=2\n"),
        ChangedFile(str(tmp_path / "removed.sh"), "A=1\n", None),
        ChangedFile(str(tmp_path / "made.sh"), None, "A=2\n"),
    ]
    assert (workbench.reload(), workbench.changed_on_disk(), workbench.plan.config.values[MICRO]) == ([], [], 8)


def test_reloading_repairs_the_script_anew_and_tells_of_an_edit_that_is_lost(tmp_path):
    script = write_script(tmp_path)
    whole = script.read_text()
    script.write_text(whole.replace("grpo \\", "grpo"))
    workbench = Workbench(PlanRequest(str(script), gpus="8xH100"))
    workbench.apply(workbench.plan.findings[0].fixes[0])
    script.write_text("# theirs\n" + script.read_text())
    assert (workbench.reload(), workbench.launch.files[str(script)]) == ([], "# theirs\n" + whole)
    workbench.set(MICRO, 8)
    script.write_text("echo gone\n")
    assert MICRO in workbench.reload()[0]


def test_an_argument_that_wins_is_edited_and_said_to_be_outside_the_file(tmp_path):
    workbench = bench(tmp_path, args=(f"{MICRO}=2",))
    workbench.set(MICRO, 8)
    assert workbench.request.args == (f"{MICRO}=8",)
    assert workbench.save() == []
    assert f"{MICRO}=8" in workbench.outside_files[0]


def test_a_preview_leaves_no_trace(tmp_path):
    workbench = bench(tmp_path)
    fix = Fix("", set={MICRO: 8})
    assert workbench.preview(fix).batch.micro_batch_per_gpu == 8
    assert f"+    {MICRO}=8" in workbench.diff(fix)
    assert (workbench.dirty, workbench.undo(), workbench.plan.batch.micro_batch_per_gpu) == (False, False, 4)


def test_a_new_model_makes_the_facts_stale_but_a_new_batch_does_not(tmp_path):
    workbench = bench(tmp_path)
    workbench.set(MICRO, 2)
    assert not workbench.stale
    workbench.set(MODEL, "Qwen/Qwen2.5-0.5B")
    assert workbench.stale
    workbench.gather()
    assert (workbench.stale, workbench.plan.model.layers) == (False, 24)


def test_an_unknown_model_leaves_memory_unknown_until_one_stands_in(tmp_path):
    workbench = bench(tmp_path, {MODEL: "/checkpoints/best"})
    assert "--model" in workbench.plan.memory.reason
    workbench.choose_model("Qwen2.5-3B")
    workbench.gather()
    assert workbench.plan.memory.verdict == "fits"


def test_valid_values_are_the_divisors_of_a_ranks_mini_batch(tmp_path):
    assert bench(tmp_path).valid_values(MICRO) == [1, 2, 4, 8, 16, 32, 64]


def test_pasted_text_is_saved_only_to_a_new_file(tmp_path):
    text = write_script(tmp_path).read_text()
    workbench = Workbench(PlanRequest("<stdin>", text, gpus="8xH100"))
    workbench.set(MICRO, 8)
    for refused in (workbench.save, lambda: workbench.save_as(str(tmp_path / "train.sh"))):
        with pytest.raises(InputError):
            refused()
    workbench.save_as(str(tmp_path / "new.sh"))
    assert (tmp_path / "new.sh").read_text() == text.replace(f"{MICRO}=4", f"{MICRO}=8")
    assert workbench.can_save


def test_a_script_opened_from_elsewhere_starts_where_its_files_are(tmp_path, monkeypatch):
    (tmp_path / "checkout/examples").mkdir(parents=True)
    (tmp_path / "checkout/train.parquet").touch()
    monkeypatch.chdir(tmp_path)
    workbench = Workbench(PlanRequest(str(write_script(tmp_path / "checkout/examples"))))
    assert workbench.launch.cwd == str(tmp_path / "checkout")
    assert any(str(tmp_path / "checkout") in text for text in workbench.plan.assumptions)


@pytest.mark.parametrize(
    ("text", "current", "value"),
    [
        ("1,024", 8, 1024),
        ("1e-6", 0.1, 1e-6),
        ("True", False, True),
        ("null", 8, None),
        ("2024", "name", "2024"),
        ("a $(b) 'c'", "name", "a $(b) 'c'"),
        ("[console, wandb]", ["console"], ["console", "wandb"]),
        ("16", None, 16),
    ],
)
def test_a_value_is_typed_like_the_one_it_replaces(text, current, value):
    parsed = parse_value("key", text, current)
    assert (parsed, type(parsed)) == (value, type(value))
    assert parse_value("key", format_value(value), current) == value


@pytest.mark.parametrize(("text", "current"), [("many", 8), ("2", True), ("[a", None), ("9" * 40, 8), ("1e999", 0.5)])
def test_a_value_of_the_wrong_type_is_refused(text, current):
    with pytest.raises(InputError, match="key"):
        parse_value("key", text, current)


@pytest.mark.parametrize("text", ["0", "-5", "900:100", "long"])
def test_impossible_lengths_are_refused(text):
    with pytest.raises(InputError):
        parse_lengths(None, text)


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("rollout.n", "actor_rollout_ref.rollout.n"),
        ("ppo_micro_batch_size_per_gpu", MICRO),
        ("+data.train_batch_sizes", "data.train_batch_sizes"),
        ("game.rounds", "game.rounds"),
    ],
)
def test_set_takes_the_end_of_a_key_or_a_new_one(tmp_path, typed, key):
    before = bench(tmp_path).plan.config.values
    after = bench(tmp_path, settings={typed: "2"}).plan.config.values
    assert after[key] == 2
    assert after.keys() - before.keys() <= {key}


@pytest.mark.parametrize(
    ("typed", "said"),
    [("data.train_batch_sise", "Did you mean data.train_batch_size"), ("optim.lr", "critic.optim.lr")],
)
def test_set_refuses_a_misspelt_or_ambiguous_key(tmp_path, typed, said):
    with pytest.raises(InputError, match=said):
        bench(tmp_path, settings={typed: "2"})
