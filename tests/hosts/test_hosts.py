import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from rltui.findings import InputError
from rltui.hosts import open_host, split_remote_path

AWKWARD = "-a b'c\"$(touch made);\n\udcff"


@pytest.fixture(params=[None, "box"])
def host(request):
    if request.param:
        request.getfixturevalue("sshd")
    return open_host(request.param)


def test_files_read_the_same_here_and_over_ssh(host, tmp_path):
    path, data = tmp_path / AWKWARD, random.Random(0).randbytes(300_000)
    path.write_bytes(data)
    assert host.read(str(path)) == data
    assert host.read(str(path), 299_990, 100) == data[-10:]
    assert host.stat(str(path)).size == len(data)
    assert host.stat(str(path / "inside")) is None
    assert host.list_dir(str(tmp_path)) == [AWKWARD]
    assert host.list_dir(str(path)) == []
    with pytest.raises(FileNotFoundError):
        host.read(str(tmp_path / "absent"))
    with pytest.raises(IsADirectoryError):
        host.read(str(tmp_path))
    with ThreadPoolExecutor(8) as pool:
        assert b"".join(pool.map(lambda start: host.read(str(path), start, 1000), range(0, 300_000, 1000))) == data


def test_arguments_stay_data(host, tmp_path):
    done = host.run(["printf", "%s", AWKWARD], cwd=str(tmp_path))
    assert (done.code, done.stdout) == (0, os.fsencode(AWKWARD))
    assert not list(tmp_path.iterdir())
    assert host.run(["cat"], stdin=b"\0\xff").stdout == b"\0\xff"
    assert host.run(["no-such-program"]).code == 127


def test_replacing_keeps_mode_and_link_and_refuses_a_changed_file(host, tmp_path):
    real, link = tmp_path / "real.sh", tmp_path / "link.sh"
    real.write_bytes(b"old")
    real.chmod(0o751)
    link.symlink_to(real)
    host.replace(str(link), b"new", b"old")
    for expected in (b"old", None):
        with pytest.raises(InputError, match="changed since"):
            host.replace(str(link), b"lost", expected)
    assert (real.read_bytes(), real.stat().st_mode & 0o777, link.is_symlink()) == (b"new", 0o751, True)
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gpu1:runs/a b.log", ("gpu1", "runs/a b.log")),
        ("me@[::1]:/x:y", ("me@::1", "/x:y")),
        ("./12:30.log", (None, "./12:30.log")),
        ("http://head:8265", (None, "http://head:8265")),
        ("here:now.log", (None, "here:now.log")),
    ],
)
def test_remote_paths_are_read_as_scp_does(text, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "here:now.log").touch()
    assert split_remote_path(text) == expected
