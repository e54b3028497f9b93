"""Times the screens through a real terminal: the first screen, a huge log's last page, and the cost of idling.

python tests/benchmarks/screens.py [--log HUGE_LOG | --mb 1000] [--repeats 5]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[2]))

from rltui.logs.line import as_shown
from rltui.runs.options import RunOptions
from rltui.runs.start.starting import start_run
from rltui.runs.stop import stop_run
from tests.ui.jobs import open_workbench, step_lines, write_job
from tests.ui.real_terminal import RealTerminal

RLTUI = [sys.executable, "-m", "rltui"]
IDLE_SECONDS = 30


def import_seconds():
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import textual.app"], check=True)
    return time.perf_counter() - start


def seconds_until(terminal, marker):
    start, seen = time.perf_counter(), len(terminal.raw)
    terminal.until(lambda: marker in terminal.raw[seen:])
    return time.perf_counter() - start


def first_screen(repeats):
    def once():
        with RealTerminal([*RLTUI, "plan", "train.sh", "--gpus", "8xH100", "--trainer", "verl@0.4.1"]) as terminal:
            return seconds_until(terminal, b"micro-batches")

    imports, screens = map(statistics.median, zip(*((import_seconds(), once()) for _ in range(repeats)), strict=True))
    print(f"first screen {screens:.2f} s, import textual.app {imports:.2f} s: {screens / imports:.1f} times (limit 3)")


def start_of_last_line(log):
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - 65536, 0))
        return as_shown(file.read().rstrip().rpartition(b"\n")[2]).text.strip()[:20].encode()


def last_page(log, repeats):
    def once():
        with RealTerminal([*RLTUI, "tail", str(log)]) as terminal:
            page = seconds_until(terminal, start_of_last_line(log))
            terminal.type("?")
            return page, seconds_until(terminal, b"This screen")

    page, key = map(statistics.median, zip(*(once() for _ in range(repeats)), strict=True))
    print(f"last page of {log.stat().st_size / 1e6:,.0f} MB {page:.2f} s (limit 1); ? answers in {key:.2f} s meanwhile")


def idle(run):
    def pass_time(seconds):
        end = time.monotonic() + seconds
        terminal.until(lambda: time.monotonic() > end)

    with RealTerminal([*RLTUI, "tail", run.id], size=(120, 35)) as terminal:
        terminal.sees("running", "step 12")
        pass_time(3)
        process = psutil.Process(terminal.process.pid)
        before = sum(process.cpu_times()[:4])
        pass_time(IDLE_SECONDS)
        share = (sum(process.cpu_times()[:4]) - before) / IDLE_SECONDS
        print(f"monitor on a quiet job {share:.1%} of a core (limit 2%), {process.memory_info().rss / 1e6:.0f} MB")


def write_log(path, megabytes):
    chatter = "(WorkerDict pid=72) Let me work through this problem one step at a time, checking each result.\n" * 1000
    with path.open("w") as log:
        for step in range(1, megabytes * 1_000_000 // len(chatter) + 1):
            log.write(chatter + step_lines(step, step))
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log", type=lambda path: Path(path).resolve())
    parser.add_argument("--mb", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update({f"XDG_{kind}_HOME": f"{folder}/{kind}" for kind in ("CONFIG", "STATE", "CACHE")})
        os.environ.update(HF_HUB_OFFLINE="1", TERM="xterm-256color")
        script = write_job(folder)
        first_screen(arguments.repeats)
        last_page(arguments.log or write_log(Path("huge.log"), arguments.mb), arguments.repeats)
        Path("hold").touch()
        run = start_run(open_workbench(script), RunOptions(force=True))
        try:
            idle(run)
        finally:
            stop_run(run)


if __name__ == "__main__":
    main()
