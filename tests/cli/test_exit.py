"""Quitting never waits for a background thread, and never trips over one."""

import subprocess
import sys

PROGRAM = """
import atexit, threading, rltui.__main__ as command

class Finalized:
    def __del__(self):
        print("the interpreter was torn down")

def main():
    atexit.register(print, "cleaned up")
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    return 3

witness = Finalized()
command.main = main
command.run()
"""


def test_with_a_thread_at_work_it_cleans_up_and_exits_before_the_interpreter_is_torn_down():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (3, "cleaned up\n")
