import glob

import pytest

from rltui.agent.storage.output_copy import Mirror, old_content


@pytest.fixture
def files(tmp_path):
    return tmp_path / "out [1].log", tmp_path / "copy"


def catch_up(files, progress, old=None, since_ns=0):
    source, copy = files
    Mirror(glob.escape(str(source)), str(copy), since_ns, progress, old).catch_up()
    return copy.read_bytes() if copy.exists() else None


def test_it_carries_on_at_the_same_byte_even_if_its_progress_was_lost(files):
    files[0].write_bytes(b"one\ntw")
    assert catch_up(files, {}) == b"one\ntw"
    files[0].write_bytes(b"one\ntwo\n")
    assert catch_up(files, {}) == b"one\ntwo\n"


@pytest.mark.parametrize("second", [b"2\n", b"a second stage, longer than the first\n"])
def test_what_was_written_before_a_truncation_is_kept(files, second):
    progress = {}
    files[0].write_bytes(b"first\n")
    catch_up(files, progress)
    files[0].write_bytes(second)
    assert catch_up(files, progress) == catch_up(files, progress) == b"first\n" + second


@pytest.mark.parametrize(("now", "copied"), [(b"old\nnew\n", b"new\n"), (b"rewritten\n", b"rewritten\n")])
def test_an_earlier_runs_lines_are_left_out(files, now, copied):
    files[0].write_bytes(b"old\n")
    old = old_content(glob.escape(str(files[0])))
    assert catch_up(files, {}, old, since_ns=files[0].stat().st_mtime_ns + 1) is None
    files[0].write_bytes(now)
    assert catch_up(files, {}, old) == copied
