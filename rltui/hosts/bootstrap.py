"""Gets the agent running on a machine that has only bash and Python 3.8."""

from __future__ import annotations

import hashlib
import io
import zipfile
from base64 import b64encode
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import rltui.agent

CONNECTED = b"rltui-connected\n"
LISTENING = b"rltui-agent-listening\n"
OLD_PYTHON = "rltui-agent-old-python"

# The user's shell parses this, and it may be csh or fish: one line, with no backslash or exclamation mark.
# It runs the first line of its input that starts with a colon.
REMOTE_COMMAND = (
    f"exec bash --norc -c 'echo {CONNECTED.decode().strip()}; "
    """while read -r rltui_line; do case $rltui_line in :*) eval "$rltui_line";; esac; done'"""
)

_INSTALLER = """
import atexit, base64, os, shutil, tempfile
if sys.version_info < (3, 8):
    sys.exit("{old_python} %d.%d" % sys.version_info[:2])

def install(folder):
    path = os.path.join(folder, "agent-{digest}.zip")
    if not os.path.exists(path):
        os.makedirs(folder, 0o700, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(base64.b64decode("{archive}"))
        os.replace(file.name, path)
    return path

try:
    path = install(os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "rltui"))
except OSError:  # A home folder that is full or read-only.
    path = install(tempfile.mkdtemp(prefix="rltui-"))
    atexit.register(shutil.rmtree, os.path.dirname(path), True)
sys.path.insert(0, path)
from rltui.agent.server import serve
serve()
"""


@cache
def installer() -> bytes:
    """One line of Python that stores the agent in the remote's cache and starts it."""
    archive = _archive()
    source = _INSTALLER.format(
        old_python=OLD_PYTHON, digest=hashlib.sha256(archive).hexdigest()[:16], archive=b64encode(archive).decode()
    )
    return f"exec({source!r})\n".encode()


def _archive() -> bytes:
    members = {"rltui/__init__.py": b""}
    folder = Path(rltui.agent.__file__).parent
    for path in sorted(folder.rglob("*.py")):
        members[f"rltui/agent/{path.relative_to(folder)}"] = path.read_bytes()
    nvml = find_spec("pynvml")
    if nvml and nvml.origin:
        members["pynvml.py"] = Path(nvml.origin).read_bytes()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            # ZipInfo's fixed date makes the digest depend on the content alone.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
