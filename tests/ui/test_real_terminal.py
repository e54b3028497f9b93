import base64
import re
import subprocess
import sys

from rltui.runs.options import RunOptions
from rltui.runs.start.starting import start_run
from tests.ui.jobs import OUT_OF_MEMORY, SECRET, open_workbench, step_lines, write_job, write_script
from tests.ui.real_terminal import RealTerminal

RLTUI = [sys.executable, "-m", "rltui"]
PLAN = [*RLTUI, "plan", "train.sh", "--gpus", "8xH100", "--trainer", "verl@0.4.1"]


def styles(terminal):
    return {code for codes in re.findall(rb"\x1b\[([\d;]*)m", terminal.raw) for code in codes.decode().split(";")}


def test_the_keyboard_works_while_the_log_comes_through_a_pipe():
    with RealTerminal([*RLTUI, "tail", "-"], stdin=subprocess.PIPE) as terminal:
        terminal.process.stdin.write(step_lines(1, 5).encode())
        terminal.process.stdin.flush()
        terminal.sees("rollout 5 is done")
        terminal.type("y")
        terminal.until(lambda: b"\x1b]52;c;" + base64.b64encode(b"rollout 5 is done") in terminal.raw)
        terminal.process.stdin.write(OUT_OF_MEMORY.encode())
        terminal.process.stdin.close()
        terminal.sees("failed", "▸ Traceback")
        terminal.resize(120, 35)
        terminal.sees("response_length/mean ─")
        terminal.type("q")
        assert terminal.exit_code() == 1


def test_without_colour_or_utf8_the_plan_is_plain_ascii(tmp_path):
    write_script(tmp_path, micro_batch=16)
    with RealTerminal(PLAN, env={"NO_COLOR": "1", "LC_ALL": "C"}) as terminal:
        terminal.sees("! over: ", "###", "> ")
        terminal.type("m")
        terminal.sees("Parts of")
        terminal.type("\x03")
        assert terminal.exit_code() == 0
    assert terminal.raw.isascii()
    assert styles(terminal) <= {"", "0", "1", "2", "4", "7", "39", "49"}


def test_on_16_colours_the_terminal_keeps_its_background_and_an_editor_s_change_is_loaded(tmp_path):
    write_script(tmp_path)
    editor = (
        f"{sys.executable} -c "
        + """'import sys; p = sys.argv[1]; t = open(p).read(); open(p, "w").write(t.replace("n=8", "n=4"))'"""
    )
    with RealTerminal(PLAN, env={"TERM": "screen", "COLORTERM": "", "EDITOR": editor}) as terminal:
        terminal.sees("2,048 samples")
        terminal.type("E")
        terminal.sees("1,024 samples", "Reloaded")
        terminal.type("q")
        assert terminal.exit_code() == 0
    assert not styles(terminal) & {"38", "48", "40", "47", "100", "107"}


def test_keys_that_arrive_together_mean_what_they_would_one_by_one(tmp_path):
    script = write_script(tmp_path)
    with RealTerminal(PLAN) as terminal:
        terminal.sees("Batch split")
        terminal.type("/rollout.n\r\r17\x7f6\r:save as\r\x15other.sh\rq")
        terminal.exit_code()
    assert (tmp_path / "other.sh").read_text() == script.read_text().replace("rollout.n=8", "rollout.n=16")


def test_the_end_of_a_job_rings_and_notifies(tmp_path):
    (tmp_path / "hold").touch()
    run = start_run(open_workbench(write_job(tmp_path)), RunOptions(force=True))
    with RealTerminal([*RLTUI, "tail", run.id]) as terminal:
        terminal.sees("running", "step 12")
        assert b"\x1b]9;" not in terminal.raw
        (tmp_path / "hold").unlink()
        terminal.until(lambda: re.search(rb"\x07\x1b\]9;rltui: .* finished", terminal.raw))


def test_a_bug_prints_the_unsaved_edits_and_no_secret(tmp_path):
    write_script(tmp_path)
    broken = "from rltui.planning.workbench import Workbench as W; W.fit = lambda _: 1 / 0"
    with RealTerminal([sys.executable, "-c", f"{broken}; from rltui.cli import main; main()", *PLAN[3:]]) as terminal:
        terminal.sees("Batch split")
        terminal.type("/rollout.n\r\r4\rf")
        terminal.sees("These edits were not saved", "+    actor_rollout_ref.rollout.n=4")
        assert terminal.exit_code() == 1
    assert b"ZeroDivisionError" in terminal.raw
    assert SECRET.encode() not in terminal.raw
