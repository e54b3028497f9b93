import re
import threading

from rltui.diagnosis.fixes import from_plan
from tests.ui.jobs import MICRO_BATCH, OUT_OF_MEMORY, SECRET, step_lines, tailing, write_script


def write_log(folder, *parts):
    path = folder / "train.log"
    with path.open("a") as log:
        log.writelines(parts)
    return path


def cursor(user):
    return next((line for line in user.lines if line.startswith("│›")), "")


async def test_a_crash_opens_on_its_card_with_the_traceback_folded(tmp_path):
    async with tailing(write_log(tmp_path, step_lines(1, 40), OUT_OF_MEMORY)) as user:
        await user.sees("▸ Traceback", "╭─ ✗")
        await user.matches_snapshot("monitor")
        assert "loss.backward()" not in user.text
        await user.press("up", "enter")
        await user.sees("loss.backward()")
        await user.press("enter")
        await user.no_longer_sees("loss.backward()")


async def test_it_follows_until_the_user_scrolls_back(tmp_path):
    async with tailing(write_log(tmp_path, step_lines(1, 30))) as user:
        write_log(tmp_path, step_lines(31, 32))
        await user.sees("rollout 32 is done", "following")
        await user.press("k")
        await user.no_longer_sees("following")
        write_log(tmp_path, step_lines(33, 60))
        await user.sees("step 60")
        assert "rollout 60" not in user.text
        await user.press("G")
        await user.sees("rollout 60 is done", "following")
        await user.press("home")
        await user.sees("rollout 1 is done")
        await user.press("pagedown")
        await user.no_longer_sees("rollout 1 is done")


async def test_a_truncated_log_is_shown_from_its_new_content(tmp_path):
    log = write_log(tmp_path, step_lines(1, 30))
    async with tailing(log) as user:
        await user.press("k")
        log.write_text("a fresh start\n")
        await user.sees("a fresh start")


async def test_search_goes_back_from_the_end_wraps_and_opens_folds(tmp_path):
    async with tailing(
        write_log(tmp_path, "needle one\n", step_lines(1, 50), "NEEDLE two\n", step_lines(51, 99))
    ) as user:
        await user.sees("rollout 99")
        await user.press("slash", *"needle", "enter")
        await user.until(lambda: "NEEDLE two" in cursor(user))
        await user.press("n")
        await user.until(lambda: "needle one" in cursor(user))
        write_log(tmp_path, OUT_OF_MEMORY)
        await user.sees("e next error")
        await user.press("slash", *"dp_actor", "enter")
        await user.until(lambda: "dp_actor.py" in cursor(user))
        await user.press("slash", *"absent", "enter")
        await user.sees("No line holds absent")


async def test_next_error_comes_back_to_the_crash(tmp_path):
    async with tailing(write_log(tmp_path, step_lines(1, 40), OUT_OF_MEMORY)) as user:
        await user.sees("╭─ ✗")
        await user.press("home")
        await user.sees("rollout 1 is done")
        await user.press("e")
        await user.until(lambda: "OutOfMemoryError" in cursor(user))


async def test_one_actor_can_be_shown_alone(tmp_path):
    async with tailing(write_log(tmp_path, step_lines(1, 40))) as user:
        await user.press("a", *"worker", "enter")
        await user.sees("rollout 25 is done")
        assert "critic/score" not in user.text
        await user.press("escape")
        await user.sees("critic/score")


async def test_log_text_is_never_markup_an_escape_or_a_secret(tmp_path):
    hostile = f"[bold]a[/x] [@click=app.quit]b \x1b]52;c;eA==\x07\x1b[2J\x9b31m end\n+ export WANDB_API_KEY={SECRET}\n"
    async with tailing(write_log(tmp_path, hostile)) as user:
        await user.sees("[bold]a[/x] [@click=app.quit]b", "WANDB_API_KEY=***")
        assert user.text.replace("\n", "").isprintable()
        await user.press("y")
        assert user.app.clipboard == "+ export WANDB_API_KEY=***"


async def test_a_fix_shows_its_diff_and_is_saved_to_the_config(tmp_path):
    script = write_script(tmp_path, micro_batch=16)
    overrides = f"Error executing job with overrides: ['{MICRO_BATCH}=16']\n"
    async with tailing(write_log(tmp_path, step_lines(1, 9), overrides, OUT_OF_MEMORY), config=script) as user:
        await user.sees("1-9 fix", "actor-update peak")
        await user.press("1")
        await user.sees("apply and save", "+    actor_rollout_ref.model.use_fused_kernels=True")
        assert "use_fused_kernels" not in script.read_text()
        await user.press("enter")
        await user.sees("Saved train.sh")
    assert "use_fused_kernels=True" in script.read_text()


async def test_a_command_is_copied_and_not_run(tmp_path):
    crash = """Traceback (most recent call last):
  File "/opt/venv/lib/python3.11/site-packages/tensordict/utils.py", line 40, in <module>
    from torch.multiprocessing.reductions import ForkingPickler
ImportError: cannot import name 'ForkingPickler' from 'torch.multiprocessing.reductions'
"""
    async with tailing(write_log(tmp_path, crash)) as user:
        await user.sees("$ pip install")
        await user.press("1")
        await user.sees("rltui doesn't run it")
        assert user.app.clipboard.startswith("pip install")


async def test_metrics_are_charted_and_picked_by_name(tmp_path):
    broken = step_lines(41, 41).replace("actor/entropy:0.797", "actor/entropy:inf")
    async with tailing(write_log(tmp_path, step_lines(1, 40), broken, step_lines(42, 60), OUT_OF_MEMORY)) as user:
        await user.press("m")
        await user.matches_snapshot("monitor-metrics")
        await user.press("slash", *"entropy", "enter")
        await user.sees("─ actor/entropy ─", "1 not finite")


async def test_no_size_breaks_any_view(tmp_path):
    async with tailing(write_log(tmp_path, step_lines(1, 40), OUT_OF_MEMORY)) as user:
        for size in ((20, 6), (60, 16), (120, 35), (200, 60)):
            await user.pilot.resize_terminal(*size)
            await user.press("m", "g", "escape")
        await user.sees("╭─ ✗", "response_length/mean ─", "actor/entropy ─")


async def test_the_rules_own_fixes_show_when_the_planner_breaks(tmp_path, monkeypatch):
    monkeypatch.delenv("RLTUI_DEBUG")
    monkeypatch.setattr(from_plan, "plan_fixes", lambda *_: 1 / 0)
    log = write_log(tmp_path, step_lines(1, 40), OUT_OF_MEMORY)
    async with tailing(log, config=write_script(tmp_path, micro_batch=16)) as user:
        await user.sees("ZeroDivisionError", "Turn on actor_rollout_ref.model.enable_gradient_checkpointing")


async def test_fixes_get_their_numbers_only_once_the_planner_has_ordered_them(tmp_path, monkeypatch):
    may_plan, plan_fixes = threading.Event(), from_plan.plan_fixes
    monkeypatch.setattr(from_plan, "plan_fixes", lambda *given: may_plan.wait() and plan_fixes(*given))
    log = write_log(tmp_path, step_lines(1, 40), OUT_OF_MEMORY)
    async with tailing(log, config=write_script(tmp_path, micro_batch=16)) as user:
        monitor = user.app.screen
        await user.sees("╭─ ✗", "Working out the fixes…")
        await user.press(*"123456")
        assert user.app.screen is monitor
        assert not re.search(r"│ \d  ", user.text)
        may_plan.set()
        await user.sees("│ 1  ")
        assert "Working out" not in user.text
        first = monitor.snapshot.root_cause.fixes[0]
        await user.press("1")
        await user.sees("apply and save", *(f"{key}={value}" for key, value in first.set.items()))
