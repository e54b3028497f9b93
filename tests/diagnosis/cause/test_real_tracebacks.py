"""Errors as Python and Rich really print them."""

import os
import subprocess
import sys

import pytest

from tests.diagnosis.reading import PAST_THE_HEAD, scan

MESSAGE = "the reward table has 17 columns where the scorer expects 19, so no row of this batch can be scored at all"
PRELUDE = f"""
import concurrent.futures, faulthandler, os, signal
def score(*_):
    raise LookupError({MESSAGE!r})
"""
RICH = "import rich.traceback\nrich.traceback.install(width=80, show_locals=True)\nscore([1, 2])"
SCRIPTS = {
    "plain": "score()",
    "rich": RICH,
    "rich in colour": f"os.environ['FORCE_COLOR'] = '1'\n{RICH}",
    "process pool": "if __name__ == '__main__':\n    concurrent.futures.ProcessPoolExecutor(1).submit(score).result()",
    "clean-up fails too": (
        "class Engine:\n    __enter__ = lambda self: 0\n    def __exit__(self, *_): 1 / 0\nwith Engine(): score()"
    ),
}
if sys.version_info >= (3, 11):
    SCRIPTS["group"] = "try: score()\nexcept LookupError as error: found = error\nraise ExceptionGroup('all', [found])"


def output_of(tmp_path, script):
    (tmp_path / "train.py").write_text(PRELUDE + script)
    environment = {**os.environ, "COLUMNS": "80", "PYTHONIOENCODING": "utf-8"}
    return subprocess.run([sys.executable, tmp_path / "train.py"], capture_output=True, env=environment).stderr


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_message_is_recovered_whole(tmp_path, name):
    output = output_of(tmp_path, SCRIPTS[name])
    for log in (output, PAST_THE_HEAD.encode() + output):
        snapshot = scan(log)
        assert (snapshot.state, snapshot.root_cause.message) == ("failed", f"LookupError: {MESSAGE}")
        assert snapshot.failure.own_frame[:3] == (str(tmp_path / "train.py"), 4, "score")


def test_a_segmentation_fault_has_its_stack(tmp_path):
    script = "import resource\nresource.setrlimit(resource.RLIMIT_CORE, (0, 0))\nfaulthandler.enable()\n"
    failure = scan(output_of(tmp_path, script + "def fit(): os.kill(os.getpid(), signal.SIGSEGV)\nfit()")).failure
    assert (failure.rule.id, [frame.function for frame in failure.frames]) == ("segfault", ["<module>", "fit"])
