"""What a quiet job costs while it is watched: python tests/benchmarks/supervisor.py [SECONDS]"""

import os
import pty
import struct
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from fcntl import ioctl
from json import loads
from pathlib import Path
from termios import TIOCSWINSZ

import psutil

JOB = """python3 -c '
import time
for step in range(1, 501):
    print(f"step:{step} - critic/score/mean:{step / 500} - response_length/mean:900.0")
time.sleep(3600)'
"""
SETTLING_SECONDS = 15


def rltui(*arguments):
    return [sys.executable, "-m", "rltui", *arguments]


def open_monitor(run_id):
    ours, its = pty.openpty()
    ioctl(its, TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
    monitor = subprocess.Popen(rltui("tail", run_id), stdin=its, stdout=its, stderr=its)
    os.close(its)

    def drain():
        with suppress(OSError):
            while os.read(ours, 65536):
                pass

    threading.Thread(target=drain, daemon=True).start()
    return monitor


def measure(watched, seconds):
    before = {name: sum(process.cpu_times()[:4]) for name, process in watched.items()}
    time.sleep(seconds)
    for name, process in watched.items():
        share = (sum(process.cpu_times()[:4]) - before[name]) / seconds
        print(f"{name:<11} {share:6.2%} of a core  {process.memory_info().rss / 1e6:5.1f} MB resident")


def main(seconds):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(XDG_STATE_HOME=folder, XDG_CONFIG_HOME=folder, TERM="xterm-256color")
        Path("quiet.sh").write_text(JOB)
        run = loads(subprocess.check_output(rltui("run", "quiet.sh", "--detach", "--force", "--json")))
        monitor = open_monitor(run["id"])
        try:
            time.sleep(SETTLING_SECONDS)
            records = Path(run["log"]).parent
            pids = {
                "monitor": monitor.pid,
                "supervisor": loads((records / "state.json").read_text())["supervisor"][0],
                "keeper": loads((records / "process.json").read_text())["keeper"][0],
            }
            pids["judge"] = psutil.Process(pids["supervisor"]).children()[0].pid
            assert monitor.poll() is None, "the monitor quit"
            measure({name: psutil.Process(pid) for name, pid in pids.items()}, seconds)
        finally:
            monitor.kill()
            subprocess.run(rltui("stop", run["id"]), stdout=subprocess.DEVNULL, check=True)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 60)
