import sys
from pathlib import Path

import psutil
import pytest

from tests.servers.basics import eventually
from tests.ui.real_terminal import RealTerminal


def started_in(folder):
    """The name and environment of each process that has it as its TMPDIR, as all that the demo starts do."""
    processes = (process.info for process in psutil.process_iter(["name", "environ"]))
    return [each for each in processes if (each["environ"] or {}).get("TMPDIR") == str(folder)]


@pytest.fixture
def running_demo(tmp_path):
    environment = {"TMPDIR": str(tmp_path), "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
    with RealTerminal([sys.executable, "-m", "rltui", "demo"], env=environment) as terminal:
        terminal.sees("✗ over: ", "Press r, then y")
        terminal.type("r")
        terminal.sees("Run anyway?")
        terminal.type("y")
        terminal.sees("● running", "SIMULATED TRAINER")
        job = next(each["environ"] for each in started_in(tmp_path) if "DEMO_PYTHON" in each["environ"])
        yield terminal
    eventually(lambda: not started_in(tmp_path))
    assert list(tmp_path.iterdir()) == []
    assert not Path(job["RAY_TMPDIR"]).exists()


def test_the_demo_goes_from_a_crash_to_a_finished_run(running_demo):
    running_demo.sees("✗ failed", "Out of GPU memory in the actor update", "R shows the first fix")
    running_demo.type("R")
    running_demo.sees("use_fused_kernels=True", "starts from step 0")
    running_demo.type("\r")
    running_demo.sees("✓ finished", "step 30 of 30", "that was the whole loop")
    running_demo.type("q")
    assert running_demo.exit_code() == 0


def test_leaving_the_demo_halfway_ends_its_job(running_demo, tmp_path):
    running_demo.until(lambda: any(each["name"] == "raylet" for each in started_in(tmp_path)))
    running_demo.type("q")
    assert running_demo.exit_code() == 0


def test_closing_the_terminal_ends_the_demo_and_its_job(running_demo):
    running_demo.hang_up()
    eventually(lambda: running_demo.process.poll() is not None)
