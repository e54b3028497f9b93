import gzip
import os

import pytest

from rltui.findings import InputError
from rltui.hosts.local import LocalHost
from rltui.logs.merged import MergedLog
from rltui.logs.opening import open_logs
from rltui.logs.source import FileSource, HostFileSource, PipeSource
from tests.logs.memory_source import MemorySource

TEXT = "première ligne ✅\nsecond\n"


def everything(log):
    data = b""
    while True:
        log.refresh(final=True)
        while more := log.read(len(data), 1 << 20):
            data += more
        if not log.loading and len(data) == sum(source.size() for source in log.sources):
            return data


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-16"),
        f"\ufeff{TEXT}".encode("utf-16-be"),
        TEXT.encode("utf-32"),
        gzip.compress(TEXT.encode()),
        gzip.compress(TEXT.encode("utf-16")),
        gzip.compress(TEXT[:5].encode()) + gzip.compress(TEXT[5:].encode()),
    ],
)
def test_encoded_logs_read_as_utf_8(data):
    assert everything(MergedLog([MemorySource(data)])) == TEXT.encode()


def test_a_gzip_file_that_is_still_being_written_gives_what_it_has():
    text = os.urandom(20_000).hex().encode()
    data = everything(MergedLog([MemorySource(gzip.compress(text)[:-5000])]))
    assert len(data) > 20_000
    assert text.startswith(data)


def test_a_gzip_file_is_cut_off_until_its_last_byte_has_come():
    text = b"".join(b"line %d\n" % number for number in range(300))
    source = MemorySource()
    log, packed = MergedLog([source]), gzip.compress(text)
    for start in range(0, len(packed), 7):
        source.append(packed[start : start + 7])
        assert text.startswith(everything(log))
        assert log.sources[0].cut_off == (start + 7 < len(packed))
    assert everything(log) == text


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (bytes(range(256)) * 20, "binary"),
        (TEXT.encode("utf-16-le"), "in UTF-8"),
        (b"\x1f\x8b" + b"garbage" * 9, "damaged gzip"),
    ],
)
def test_what_is_no_log_is_refused(data, complaint):
    with pytest.raises(InputError, match=complaint):
        MergedLog([MemorySource(data)]).refresh()


def test_a_hole_of_nuls_is_not_binary():
    assert everything(MergedLog([MemorySource(b"\0" * 9000 + b"text\n")])).endswith(b"text\n")


def test_a_file_that_is_not_there_yet_is_waited_for(tmp_path):
    log = MergedLog(open_logs(str(tmp_path / "late.log"), LocalHost(), wait=True))
    assert everything(log) == b""
    (tmp_path / "late.log").write_text("here\n")
    assert everything(log) == b"here\n"


@pytest.mark.parametrize(
    ("name", "complaint"), [("missing", "does not exist"), ("empty", "is empty"), (".", "no logs")]
)
def test_nothing_to_read_is_refused(tmp_path, name, complaint):
    (tmp_path / "empty").touch()
    with pytest.raises(InputError, match=complaint):
        open_logs(str(tmp_path / name), LocalHost())


def test_rotation_loses_nothing(tmp_path):
    path = tmp_path / "train.log"
    log = MergedLog([FileSource(str(path))])
    with path.open("wb", buffering=0) as old:
        old.write(b"one\n")
        log.refresh()
        path.rename(tmp_path / "train.log.1")
        path.touch()
        log.refresh()
        old.write(b"two\n")
    path.write_text("three\n")
    assert (everything(log), log.restarts) == (b"one\ntwo\nthree\n", 0)


@pytest.mark.parametrize("new", ["x\n", "a relaunch that has already written more\n"])
def test_truncation_restarts_the_log(tmp_path, new):
    path = tmp_path / "train.log"
    path.write_text("the first run\n")
    log = MergedLog([FileSource(str(path))])
    log.refresh()
    path.write_text(new)
    assert (everything(log), log.restarts) == (new.encode(), 1)


def test_truncation_is_noticed_through_a_host(tmp_path):
    path = tmp_path / "train.log"
    path.write_text("the first run\n")
    log = MergedLog([HostFileSource(str(path), LocalHost())])
    log.refresh()
    path.write_text("new\n")
    assert (everything(log), log.restarts) == (b"new\n", 1)


def test_a_pipe_is_read_to_its_end():
    reading, writing = os.pipe()
    log = MergedLog([PipeSource(reading, "stdin")])
    os.close(reading)
    os.write(writing, b"piped\n")
    assert not log.exhausted
    os.close(writing)
    assert everything(log) == b"piped\n"
    assert log.exhausted


def test_growing_files_merge_by_whole_lines():
    out, err = MemorySource(b"out 1\n"), MemorySource(b"err 1\n")
    log = MergedLog([out, err])
    log.refresh()
    out.append(b"out 2\nout ")
    err.append(b"err 2\n")
    log.refresh()
    out.append(b"3\n")
    assert everything(log) == b"out 1\nerr 1\nout 2\nerr 2\nout 3\n"


def test_a_folder_gives_its_shallowest_logs_oldest_first(tmp_path):
    (tmp_path / "wandb").mkdir()
    for age, name in enumerate(["job.err", "job.out", "model.safetensors", "wandb/output.log"]):
        (tmp_path / name).write_text("text\n")
        os.utime(tmp_path / name, (1000 - age, 1000 - age))
    assert [os.path.basename(source.name) for source in open_logs(str(tmp_path), LocalHost())] == ["job.out", "job.err"]


def test_a_ray_session_gives_worker_logs_under_their_actors_names(tmp_path):
    logs = tmp_path / "logs"
    logs.mkdir()
    (logs / "raylet.out").write_text("debug state\n")
    (logs / "worker-ab-01000000-77.err").write_text(":job_id:01000000\n:actor_name:WorkerDict\nloading\n")
    (logs / "worker-cd-01000000-78.out").write_text(":job_id:01000000\n:task_name:main_task\n")
    assert {source.actor for source in open_logs(str(tmp_path), LocalHost())} == {"WorkerDict", "main_task"}
