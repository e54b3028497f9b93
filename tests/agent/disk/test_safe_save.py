import os
import shutil
import struct
import subprocess
import sys

import pytest

from rltui.agent.disk.safe_save import save
from rltui.agent.dispatch import RefusalError

TEAM, TEAMMATE = 61234, 1234
ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
SAVE = """
import sys
from rltui.agent.disk.safe_save import save
try:
    save([(path, b"old", b"new" * int(size)) for path, size in zip(sys.argv[1::2], sys.argv[2::2])])
except OSError as error:
    print(error.filename, error.strerror)
"""
as_root = pytest.mark.skipif(os.geteuid() or not shutil.which("setpriv"), reason="needs root and setpriv")


def acl_that_lets_write(user):
    """As the kernel stores it: the owner, one more user, the group, the mask and others."""
    entries = [(1, 6, -1), (2, 6, user), (4, 4, -1), (16, 6, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def old_files(folder, *names):
    for name in names:
        (folder / name).write_bytes(b"old")
    return [folder / name for name in names]


def save_as_a_member_of_the_team(*paths):
    ordinary = ["setpriv", "--groups", str(TEAM), "--bounding-set=-all", "--inh-caps=-all"]
    sized = [word for path in paths for word in (path, "1")]
    return subprocess.run([*ordinary, sys.executable, "-c", SAVE, *sized], capture_output=True, text=True).stdout


def test_a_file_keeps_its_acl_and_gains_none_from_its_folder(tmp_path):
    with_acl, without = old_files(tmp_path, "a.sh", "b.sh")
    try:
        os.setxattr(with_acl, ACL, acl_that_lets_write(TEAMMATE))
    except OSError:
        pytest.skip("this file system has no ACLs")
    os.setxattr(tmp_path, DEFAULT_ACL, acl_that_lets_write(TEAMMATE + 1))
    save([(str(path), b"old", b"new") for path in (with_acl, without)])
    assert os.getxattr(with_acl, ACL) == acl_that_lets_write(TEAMMATE)
    assert ACL not in os.listxattr(without)
    assert with_acl.read_bytes() == without.read_bytes() == b"new"


def test_a_shell_that_is_running_the_script_reads_on_in_the_old_text(tmp_path):
    [script] = old_files(tmp_path, "a.sh")
    with script.open("rb") as running:
        save([(str(script), b"old", b"newer")])
        assert (running.read(), script.read_bytes()) == (b"old", b"newer")


def test_two_names_of_one_file_cannot_get_two_texts(tmp_path):
    [real] = old_files(tmp_path, "a.sh")
    (tmp_path / "b.sh").symlink_to(real)
    with pytest.raises(RefusalError, match="one file"):
        save([(str(real), b"old", b"one"), (str(tmp_path / "b.sh"), b"old", b"other")])
    assert real.read_bytes() == b"old"


@as_root
def test_a_teammates_file_keeps_its_owner_and_group_even_in_a_closed_folder(tmp_path):
    (tmp_path / "closed").mkdir(0o555)
    paths = old_files(tmp_path, "a.sh", "closed/b.sh")
    for path in paths:
        os.chown(path, TEAMMATE, TEAM)
        path.chmod(0o660)
    assert save_as_a_member_of_the_team(*paths) == ""
    for path in paths:
        status = path.stat()
        assert (path.read_bytes(), status.st_uid, status.st_gid, status.st_mode) == (b"new", TEAMMATE, TEAM, 0o100660)
    assert sorted(os.listdir(tmp_path)) == ["a.sh", "closed"]


@as_root
def test_one_read_only_file_stops_them_all(tmp_path):
    first, second = old_files(tmp_path, "a.sh", "b.yaml")
    second.chmod(0o444)
    assert save_as_a_member_of_the_team(first, second) == f"{second} Permission denied\n"
    assert first.read_bytes() == second.read_bytes() == b"old"
    assert len(os.listdir(tmp_path)) == 2


@pytest.mark.parametrize("links", ["true", "ln a a2; ln b b2"])
def test_a_full_disk_leaves_every_file_as_it_was(tmp_path, links):
    mount = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    if not shutil.which("unshare") or subprocess.run([*mount, f"mount -t tmpfs none {tmp_path}"]).returncode:
        pytest.skip("needs a mount namespace, for a small disk")
    steps = f"""mount -t tmpfs -o size=32k none "$0"; cd "$0"; printf old >a; printf old >b; {links}
        "$1" -c "$2" a 1 b 100000; cat a b; ls -A | grep rltui || true"""
    done = subprocess.run([*mount, steps, tmp_path, sys.executable, SAVE], capture_output=True, text=True)
    assert done.stdout == f"{tmp_path}/b No space left on device\noldold"
