import os
import sys
import threading

import pyarrow
import pyarrow.parquet

from rltui.ui.plan.screen import PlanScreen
from tests.gpu.stand_in import h100s
from tests.planning.launches import write_model, write_parquet
from tests.ui.driving import using
from tests.ui.jobs import has_gathered, open_workbench, planning, write_script
from tests.ui.real_terminal import RealTerminal

PLAN = [sys.executable, "-m", "rltui", "plan", "train.sh", "--trainer", "verl@0.4.1"]


async def test_other_hardware_another_model_and_real_lengths_change_the_estimate(tmp_path):
    async with planning(write_script(tmp_path, micro_batch=16)) as user:

        async def peak():
            await user.sees("Settings", "? help")
            await has_gathered(user)
            return user.app.screen.workbench.plan.memory.peak_gib

        at_the_caps = await peak()
        await user.press("L", *"soon", "enter")
        await user.sees("is no length")
        await user.press("ctrl+u", *"5000", "enter")
        await user.sees("Real prompt length")
        await user.press("enter")
        with_real_lengths = await peak()
        await user.press("M", *"qwen2.5-1.5b", "enter")
        await user.sees("Qwen2.5-1.5B  ")
        assert at_the_caps > with_real_lengths > await peak()
        await user.press("g")
        await user.until(lambda: "Plan for these GPUs" in user.text or "most free first" in user.text)
        if "most free first" in user.text:  # This machine has GPUs.
            await user.press("o")
        await user.sees("Plan for these GPUs")
        await user.press(*"h200", "enter")
        await user.sees("8 x H200", "of 140 GiB")
        assert not user.app.screen.workbench.dirty


async def test_the_data_page_counts_rows(tmp_path):
    prompts = [[{"role": "user", "content": "Add 1 and 2."}]] * 300
    pyarrow.parquet.write_table(pyarrow.table({"prompt": prompts}), tmp_path / "train.parquet")
    async with planning(write_script(tmp_path)) as user:
        await user.press("D")
        await user.sees("train.parquet", "300 rows")


async def test_the_data_page_fills_in_when_the_check_ends(tmp_path, monkeypatch):
    write_parquet(tmp_path / "train.parquet", [10] * 30 + [2000])
    script = write_script(tmp_path)
    script.write_text(script.read_text().replace("Qwen/Qwen2.5-7B-Instruct", str(write_model(tmp_path / "model"))))
    workbench, opened = open_workbench(script), threading.Event()
    gather = workbench.gather
    monkeypatch.setattr(workbench, "gather", lambda report: opened.wait() and gather(report))
    async with using(lambda: PlanScreen(workbench)) as user:
        await user.press("D")
        await user.sees("Still being read")
        opened.set()
        await user.sees("31 rows", "median 12, longest 2,002; 1 over 1,024", "1 ▲")


async def test_a_command_s_output_is_not_promised_to_the_job(tmp_path):
    async with planning(write_script(tmp_path, experiment="run-$(date +%F)")) as user:
        await user.sees("What $(date) prints", "the job runs the command")


def test_the_gpu_picker_shows_holders_ticks_the_freest_and_warns_of_the_script_s_export(tmp_path, gpus):
    gpus(*h100s(70_000, 0, 30_000, 100), f"process 0 {os.getpid()} 70000")
    script = write_script(tmp_path)
    script.write_text("export CUDA_VISIBLE_DEVICES=0,2\n" + script.read_text().replace("per_node=8", "per_node=2"))
    with RealTerminal(PLAN) as terminal:
        terminal.sees("2 x H100")
        terminal.type("g")
        terminal.sees("[x]  0", "[x]  2", "11 GiB free", " 68", "sets CUDA_VISIBLE_DEVICES=0,2 on line 1")
        assert terminal.text.index("[ ]  1") < terminal.text.index("[x]  0")
        terminal.type("f")
        terminal.sees("[x]  1", "[x]  3", "[ ]  0")
        terminal.type("\r")
        terminal.until(lambda: "most free first" not in terminal.text)
        terminal.sees("overrides your choice")


async def test_a_valid_value_is_shown_whole_or_not_at_all(tmp_path):
    async with planning(write_script(tmp_path), size=(86, 24)) as user:
        for width in (86, 77, 70):
            await user.pilot.resize_terminal(width, 24)
            await user.sees("valid: ")
            listed = next(text for text in user.lines if "valid: " in text).partition("valid: ")[2]
            assert all(int(value) % 64 == 0 for value in listed.split())
