"""Installs TRL in a virtual environment of this folder, unless the `python` on PATH has it already."""

import shutil
import subprocess
import venv

HAS_TRL = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('trl'))"

if not shutil.which("python") or subprocess.call(["python", "-c", HAS_TRL]):
    print("Installing TRL and torch in .venv, once. That can take several GB.", flush=True)
    venv.create(".venv", with_pip=True, symlinks=True)
    subprocess.check_call([".venv/bin/python", "-m", "pip", "install", "--quiet", "trl"])
