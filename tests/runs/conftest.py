import os
import sys
from pathlib import Path

import pytest

from rltui.agent.control.status import run_ids
from rltui.agent.control.stopping import end_processes
from rltui.agent.storage.run_folder import RunFolder
from tests.servers.ray_cluster import ray_cluster, ray_server  # noqa: F401
from tests.servers.slurm import slurm, slurm_server  # noqa: F401
from tests.servers.sshd import sshd, sshd_server  # noqa: F401


@pytest.fixture(autouse=True)
def project(private_folders, tmp_path, monkeypatch):
    """The working folder, whose awkward name every test then has to survive."""
    folder = tmp_path / "my 'project' $(x)"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("RAY_TMPDIR", str(tmp_path))
    yield folder
    for run_id in run_ids():
        end_processes(RunFolder(run_id), grace_seconds=0)
