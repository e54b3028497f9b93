import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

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


def test_a_pipe_or_a_device_is_never_read(host, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (str(tmp_path / "pipe"), "/dev/zero"):
        with pytest.raises(OSError, match="pipe or a device"):
            host.read(path)
    assert host.read("/dev/null") == b""


def test_saving_keeps_mode_links_and_attributes_and_refuses_a_changed_file(host, tmp_path):
    real, link, linked, twin = (tmp_path / name for name in ("real.sh", "link.sh", "linked.sh", "twin.sh"))
    for path in (real, linked):
        path.write_bytes(b"old text")
        path.chmod(0o751)
        os.setxattr(path, "user.team", b"rl")
    link.symlink_to(real)
    twin.hardlink_to(linked)
    assert host.save([(str(link), b"old text", b"new"), (str(linked), b"old text", b"new")]) is None
    assert host.save([(str(linked), b"new", b"lost"), (str(link), b"old text", b"lost")]) == str(link)
    for path in (real, link, linked, twin):
        assert (path.read_bytes(), path.stat().st_mode & 0o777, os.getxattr(path, "user.team")) == (
            b"new",
            0o751,
            b"rl",
        )
    assert link.is_symlink()
    assert len(list(tmp_path.iterdir())) == 4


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
