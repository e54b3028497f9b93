"""Times `rltui tail` on large and hostile logs.

python tests/benchmarks/log_scan.py big BIG.log [SMALLER.log]   beside rg and lnav; a second log shows the scaling
python tests/benchmarks/log_scan.py screen BIG.log              the last page in a terminal, beside toolong and lnav
python tests/benchmarks/log_scan.py hostile                     a 100 MB line, 100,000 tracebacks, a flood

Each command is run $RUNS times (3 by default). toolong's `tl` and `lnav` are taken from PATH, or skipped.
conda-forge's lnav may need TERMINFO=/lib/terminfo.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from rltui.diagnosis.investigation import Investigation
from rltui.logs.line import as_shown, printable
from rltui.logs.source import FileSource
from tests.ui.real_terminal import RealTerminal

RUNS = int(os.environ.get("RUNS", 3))
PAGE_ROWS = 50
KEY_PRESSES = 5
PATIENCE_SECONDS = 20
RLTUI_TAIL = [sys.executable, "-m", "rltui", "tail"]
TRACEBACK = (
    "(WorkerDict pid={pid}) Traceback (most recent call last):\n"
    '(WorkerDict pid={pid})   File "/srv/reward.py", line 12, in score\n'
    "(WorkerDict pid={pid})     return parse(text)\n"
    '(WorkerDict pid={pid})   File "/srv/reward.py", line 40, in parse\n'
    "(WorkerDict pid={pid})     return int(text)\n"
    "(WorkerDict pid={pid}) ValueError: invalid literal for int() with base 10: 'x{number}'\n"
)


def measure(command, repeats=RUNS):
    """The quickest run: wall and CPU seconds, peak megabytes, and its output."""
    runs = []
    for _ in range(repeats):
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            output = process.stdout.read()
            usage = os.wait4(process.pid, 0)[2]
        runs.append((time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000, output))
    return min(runs, key=lambda run: run[0])


def tail(path):
    wall, cpu, megabytes, output = measure([*RLTUI_TAIL, "--json", str(path)])
    result = json.loads(output)
    cause = result["root_cause"] or {}
    print(f"tail --json {Path(path).name}: {wall:.2f} s, {cpu:.2f} s CPU, {megabytes:.0f} MB")
    print(f"  {result['lines']:,} lines, step {result['steps']}, {cause.get('id')} at line {cause.get('line')}")
    return wall, cpu


def page_while_scanning(path, is_done=lambda snapshot: snapshot.caught_up, meanwhile=lambda: None):
    """What a key press waits for: the last page, asked for over and over beside the scan."""
    waits, first, started = [], None, time.perf_counter()
    with Investigation([FileSource(str(path))]) as investigation:
        investigation.start()
        while not is_done(investigation.snapshot()):
            meanwhile()
            asked = time.perf_counter()
            if investigation.view.rows_before(investigation.view.end, PAGE_ROWS):
                waits.append(time.perf_counter() - asked)
                first = first or time.perf_counter() - started
            time.sleep(0.02)
    waits.sort()
    print(
        f"  last page after {first * 1000:.0f} ms; pages meanwhile: median {waits[len(waits) // 2] * 1000:.0f} ms,"
        f" worst {waits[-1] * 1000:.0f} ms; caught up after {time.perf_counter() - started:.1f} s"
    )


def big(path, smaller):
    rg_wall, rg_cpu, _, _ = measure(["rg", "-ac", "Traceback|Error|NCCL|step:", path])
    print(f"rg: {rg_wall:.2f} s, {rg_cpu:.2f} s CPU")
    wall, cpu = tail(path)
    print(f"  {wall / rg_wall:.1f} times rg's time, {cpu / rg_cpu:.1f} times its CPU time")
    if smaller:
        smaller_wall, _ = tail(smaller)
        ratio = os.path.getsize(path) / os.path.getsize(smaller)
        print(f"{ratio:.1f} times the size costs {wall / smaller_wall:.1f} times the time")
    if is_installed("lnav"):
        limit = 3 * PATIENCE_SECONDS
        wall, cpu, megabytes, _ = measure(["timeout", "-k1", str(limit), "lnav", "-n", "-q", path], repeats=1)
        outcome = "stopped unfinished" if wall >= limit else "ended"
        print(f"lnav, indexing only: {outcome} after {wall:.2f} s, {cpu:.2f} s CPU, {megabytes:.0f} MB")


def is_installed(program):
    if not shutil.which(program):
        print(f"{program} is not on PATH: skipped")
    return bool(shutil.which(program))


def wait_to_see(terminal, text, since):
    """Reads the raw output, because emulating the screen would take a core from the program being timed."""
    seen = len(terminal.raw)
    while text not in printable(terminal.raw[seen:].decode(errors="replace")):
        if time.perf_counter() - since > PATIENCE_SECONDS:
            return math.inf
        seen, read = max(seen, len(terminal.raw) - 1000), len(terminal.raw)
        terminal.read(0.05)
        if b"\x1b[c" in terminal.raw[read:]:
            terminal.type("\x1b[?62c")  # lnav waits until the terminal has said what it is.
    return time.perf_counter() - since


def open_at_the_end(command, last_words, presses=0):
    """Seconds until the log's last words show, and until each press of `?` shows the help."""
    started, waits = time.perf_counter(), []
    with RealTerminal(command, size=(200, 50)) as terminal:
        page = wait_to_see(terminal, last_words, started)
        for _ in range(presses):
            terminal.type("?")
            waits.append(wait_to_see(terminal, "This screen", time.perf_counter()))
            terminal.type("\x1b")
            wait_to_see(terminal, last_words, time.perf_counter())
    return page, waits


def screen(path):
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - 4096))
        last_line = file.read().rstrip().rpartition(b"\n")[2]
    last_words = as_shown(last_line).text[:30]
    # toolong shows lines near the end long before the last one, so any line that starts like it will do.
    writer = printable(last_line.decode(errors="replace"))[:12]
    runs = [open_at_the_end([*RLTUI_TAIL, path], last_words, KEY_PRESSES) for _ in range(RUNS)]
    waits = [wait for _, waits in runs for wait in waits]
    print(f"rltui: last page after {statistics.median(page for page, _ in runs):.2f} s")
    print(f"  a key during the scan: median {statistics.median(waits):.2f} s, worst {max(waits):.2f} s")
    for program in filter(is_installed, ("tl", "lnav")):
        if (first := open_at_the_end([program, path], writer)[0]) == math.inf:
            print(f"{program}: nothing from the end within {PATIENCE_SECONDS} s")
            continue
        pages = [first, *(open_at_the_end([program, path], writer)[0] for _ in range(RUNS - 1))]
        print(f"{program}: lines near the end after {statistics.median(pages):.2f} s")


def hostile(folder):
    line, tracebacks, flood = (folder / name for name in ("line.log", "tracebacks.log", "flood.log"))
    with line.open("w") as file:
        file.writelines("a model stuck in a loop, " * 40_000 for _ in range(100))
        file.write("\n" + TRACEBACK.format(pid=1, number=1))
    with tracebacks.open("w") as file:
        file.writelines(TRACEBACK.format(pid=number % 8, number=number) for number in range(100_000))
    for path in (line, tracebacks):
        tail(path)
        page_while_scanning(path)

    rate, seconds, written, started = 50_000, 10, 0, time.perf_counter()
    with flood.open("w") as file:

        def write():
            nonlocal written
            due = min(rate * seconds, int((time.perf_counter() - started) * rate))
            file.writelines(f"(Engine pid=7) request {number} finished\n" for number in range(written, due))
            file.flush()
            written = due

        print(f"{rate:,} lines a second for {seconds} s:")
        page_while_scanning(flood, lambda snapshot: snapshot.lines == rate * seconds, write)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    kinds = parser.add_subparsers(dest="kind", required=True)
    kinds.add_parser("hostile")
    kinds.add_parser("screen").add_argument("log")
    logs = kinds.add_parser("big")
    logs.add_argument("log")
    logs.add_argument("smaller", nargs="?")
    arguments = parser.parse_args()
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as folder:
        # No program reads the user's settings or leaves anything behind.
        os.environ.update({f"XDG_{kind}_HOME": folder for kind in ("CONFIG", "STATE", "CACHE")})
        os.environ.update(HOME=folder, TMPDIR=folder, TERM="xterm-256color", LNAVSECURE="1")
        subprocess.run([*RLTUI_TAIL, "--json", __file__], capture_output=True, check=False)  # Caches the rules.
        if arguments.kind == "big":
            big(arguments.log, arguments.smaller)
        elif arguments.kind == "screen":
            screen(arguments.log)
        else:
            hostile(Path(folder))


if __name__ == "__main__":
    main()
