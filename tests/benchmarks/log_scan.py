"""Times `rltui tail` on large and hostile logs.

python tests/benchmarks/log_scan.py big BIG.log [SMALLER.log]   beside rg; a second log shows the scaling
python tests/benchmarks/log_scan.py hostile                     a 100 MB line, 100,000 tracebacks, a flood

Each command is run $RUNS times (3 by default).
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rltui.diagnosis.investigation import Investigation
from rltui.logs.source import FileSource

RUNS = int(os.environ.get("RUNS", 3))
PAGE_ROWS = 50
TRACEBACK = (
    "(WorkerDict pid={pid}) Traceback (most recent call last):\n"
    '(WorkerDict pid={pid})   File "/srv/reward.py", line 12, in score\n'
    "(WorkerDict pid={pid})     return parse(text)\n"
    '(WorkerDict pid={pid})   File "/srv/reward.py", line 40, in parse\n'
    "(WorkerDict pid={pid})     return int(text)\n"
    "(WorkerDict pid={pid}) ValueError: invalid literal for int() with base 10: 'x{number}'\n"
)


def measure(command):
    """The run with the least CPU time: wall and CPU seconds, peak megabytes, and its output."""
    runs = []
    for _ in range(RUNS):
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            output = process.stdout.read()
            usage = os.wait4(process.pid, 0)[2]
        runs.append((time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000, output))
    return min(runs, key=lambda run: run[1])


def tail(path):
    wall, cpu, megabytes, output = measure([sys.executable, "-m", "rltui", "tail", "--json", str(path)])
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
    page_while_scanning(path)
    if smaller:
        _, smaller_cpu = tail(smaller)
        print(
            f"{os.path.getsize(path) / os.path.getsize(smaller):.1f} times the size costs {cpu / smaller_cpu:.1f} times"
        )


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
    logs = kinds.add_parser("big")
    logs.add_argument("log")
    logs.add_argument("smaller", nargs="?")
    arguments = parser.parse_args()
    if arguments.kind == "big":
        big(arguments.log, arguments.smaller)
    else:
        with tempfile.TemporaryDirectory() as folder:
            hostile(Path(folder))


if __name__ == "__main__":
    main()
