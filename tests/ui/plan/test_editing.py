from rltui.facts.nearby import copy_example
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.ui.plan.screen import PlanScreen
from tests.ui.driving import using
from tests.ui.jobs import MICRO_BATCH, SECRET, has_gathered, planning, write_script


async def edit(user, key):
    await user.press("slash", *key, "enter", "enter")


def value(user, key=MICRO_BATCH):
    return user.app.screen.workbench.plan.config.values[key]


async def test_a_shared_variable_is_left_alone_until_it_is_chosen(tmp_path):
    script = write_script(tmp_path, micro_batch="$N")
    script.write_text("N=8\n" + script.read_text().replace("rollout.n=8", "rollout.n=$N"))
    async with planning(script) as user:
        await user.press("slash", *"ppo_micro_batch_size_per", "enter", "left")
        await user.sees("Left $N alone", "w change shared")
        assert (value(user), value(user, "actor_rollout_ref.rollout.n")) == (4, 8)
        await user.press("w")
        await user.sees("Also changed: rollout.n 8 → 4")
        assert "+N=4" in user.app.screen.workbench.diff()


async def test_the_plan_screen_is_whole_at_80_by_24(tmp_path):
    async with planning(write_script(tmp_path, micro_batch=16)) as user:
        await user.matches_snapshot("plan")
        await user.press("m")
        await user.matches_snapshot("plan-memory")
        await user.press("escape")
        await user.matches_snapshot("plan")
        await user.press("f")
        await user.sees("apply the first")
        await user.matches_snapshot("plan-fit")
        await user.press("enter", "d")
        await user.matches_snapshot("plan-diff", lambda text: text.replace(str(tmp_path), ""))
        await user.press("escape", "question_mark")
        await user.matches_snapshot("help")


async def test_each_keystroke_replans_and_escape_keeps_nothing(tmp_path):
    async with planning(write_script(tmp_path)) as user:
        await edit(user, "ppo_micro_batch_size_per_gpu")
        await user.type("1")
        await user.sees("64 micro-batches of 1")
        await user.type("6")
        await user.sees("4 micro-batches of 16", "over: ")
        await user.press("escape")
        await user.sees("32 micro-batches of 2")
        assert not user.app.screen.workbench.dirty


async def test_a_value_of_the_wrong_type_stays_in_the_field_with_the_reason(tmp_path):
    async with planning(write_script(tmp_path)) as user:
        await edit(user, "train_batch_size")
        await user.press(*"lots", "enter")
        await user.sees("takes a number", "= lots")
        assert value(user, "data.train_batch_size") == 256


async def test_saving_in_mid_edit_writes_only_that_value(tmp_path):
    script = write_script(tmp_path)
    before = script.read_text()
    async with planning(script) as user:
        await edit(user, "ppo_micro_batch_size_per_gpu")
        await user.press("4", "ctrl+s")
        await user.sees("Saved train.sh")
        await user.no_longer_sees("train.sh*")
    assert script.read_text() == before.replace(f"{MICRO_BATCH}=2", f"{MICRO_BATCH}=4")


async def test_arrows_step_through_valid_values_and_undo_steps_back(tmp_path):
    async with planning(write_script(tmp_path)) as user:
        await user.press("slash", *"ppo_micro_batch_size_per_gpu", "enter", "right", "l")
        assert value(user) == 8
        await user.sees("train.sh*")
        await user.press("u", "u")
        assert value(user) == 2
        await user.press("ctrl+r")
        assert value(user) == 4


async def test_one_key_applies_the_fix_for_running_out_of_memory(tmp_path):
    async with planning(write_script(tmp_path, micro_batch=16)) as user:
        assert "1-9 fix" in user.footer
        await user.press("1")
        await has_gathered(user)
        assert user.app.screen.workbench.plan.memory.verdict != "oom"
        await user.sees("Applied")


async def test_search_reaches_keys_that_the_script_does_not_set(tmp_path):
    script = write_script(tmp_path)
    async with planning(script) as user:
        await edit(user, "nccl_timeout")
        await user.press("escape", "escape")
        await edit(user, "warmup_style")
        await user.press(*"cosine", "enter", "ctrl+s")
        await user.sees("Saved")
        assert "warmup_style=cosine" in script.read_text()
        await user.press("x", "ctrl+s")
        await user.until(lambda: "warmup_style" not in script.read_text())


async def test_an_unknown_variable_can_be_supplied(tmp_path):
    async with planning(write_script(tmp_path, micro_batch="$MICRO")) as user:
        await user.sees("? unknown")
        await user.press("v", "4", "enter")
        await user.sees("16 micro-batches of 4")


async def test_quitting_asks_about_an_edit_that_is_still_being_typed(tmp_path):
    script = write_script(tmp_path)
    async with planning(script) as user:
        await edit(user, "ppo_micro_batch_size_per_gpu")
        await user.press("4", "ctrl+c")
        await user.sees("Save these before leaving?")
        await user.press("escape")
        await user.sees("train.sh*")
        await user.press("q")
        await user.sees("Save these before leaving?")
        await user.press("s")
        await user.has_left()
    assert f"{MICRO_BATCH}=4" in script.read_text()


async def test_a_file_changed_meanwhile_keeps_both_changes(tmp_path):
    script = write_script(tmp_path)
    async with planning(script) as user:
        await edit(user, "ppo_micro_batch_size_per_gpu")
        await user.press("4", "enter")
        theirs = script.read_text().replace("rollout.n=8", "rollout.n=4")
        script.write_text(theirs)
        await user.press("ctrl+s")
        await user.sees("The file changed")
        assert script.read_text() == theirs
        await user.press("r")
        await user.sees("made again")
        await user.press("enter")
        await user.sees("Saved train.sh")
    assert script.read_text() == theirs.replace(f"{MICRO_BATCH}=2", f"{MICRO_BATCH}=4")


async def test_save_as_refuses_an_existing_file_and_then_goes_on_with_the_new_one(tmp_path):
    (tmp_path / "train-edited.sh").write_text("mine")
    script = write_script(tmp_path)
    async with planning(script) as user:
        await user.press("S", "enter")
        await user.sees("exists")
        await user.press("ctrl+u", *"b.sh", "enter")
        await user.sees(" b.sh ")
    assert (tmp_path / "b.sh").read_text() == script.read_text()
    assert (tmp_path / "train-edited.sh").read_text() == "mine"


async def test_values_are_never_markup_escapes_or_secrets(tmp_path):
    extra = f"+trainer.api_key={SECRET}"
    script = write_script(tmp_path, experiment="\"'[red]a[/b]\x1b[2J'\"", extra=extra)
    async with planning(script, size=(160, 80)) as user:
        await user.sees("[red]a[/b]␛[2J")
        for keys in (["a"], ["escape", "slash", *"api_key", "enter"], ["enter"], [*"new-secret", "enter", "d"]):
            await user.press(*keys)
            assert SECRET not in user.text
            assert "new-secret" not in user.text
        await user.sees("api_key=***")
        await user.press("escape", "y")
        assert "verl.trainer.main_ppo" in user.app.clipboard
        assert "new-secret" not in user.app.clipboard


async def test_the_mouse_selects_edits_and_presses_footer_keys(tmp_path):
    async with planning(write_script(tmp_path), size=(120, 35)) as user:
        await user.click_on("max_response_length")
        await user.sees("data.max_response_length = 8192")
        await user.click_on("max_response_length")
        await user.sees("enter accept")
        await user.press("escape")
        await user.click_on("? help")
        await user.sees("This screen")


async def test_the_palette_runs_a_command_found_by_its_words(tmp_path):
    async with planning(write_script(tmp_path)) as user:
        await user.press("ctrl+p", *"formulas")
        await user.matches_snapshot("palette")
        await user.press("enter")
        await user.sees("Parts of")


async def test_no_size_breaks_any_page(tmp_path):
    async with planning(write_script(tmp_path, micro_batch=16)) as user:
        for size in ((200, 60), (20, 6), (60, 16), (120, 35)):
            await user.pilot.resize_terminal(*size)
            for key in "mbDa!":
                await user.press(key, "escape")
        await user.sees("Settings", "Memory per GPU", "Batch split", "Findings", "? help")


async def test_long_names_that_differ_only_at_their_ends_are_told_apart_in_80_columns(tmp_path):
    workbench = Workbench(PlanRequest(str(copy_example("easyr1", tmp_path)), gpus="8xH100"))
    async with using(lambda: PlanScreen(workbench)) as user:
        await user.sees("for_update", "_experience")
