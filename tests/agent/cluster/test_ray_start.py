"""Runs the entry point as Ray's job supervisor does, without the time that a cluster takes. See also runs/test_ray."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from rltui.agent.cluster.ray_start import job_start
from rltui.agent.storage.run_folder import RunFolder
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.runs.start.ray_submission import ray_submission
from rltui.runs.start.staging import stage_script
from tests.runs.jobs import write

DRIVER = 'import os; print(os.environ["RAY_JOB_CONFIG_JSON_ENV_VAR"])'


@pytest.fixture
def for_workers(private_folders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_job(script, **of_the_node):
        write("train.py", DRIVER)
        path, folder = write("train.sh", script).absolute(), RunFolder("run")
        staged = stage_script(path.read_bytes(), str(path), str(tmp_path), (), folder_moves=True)
        write(folder.path(staged.path), staged.data.decode())
        submission = ray_submission(Workbench(PlanRequest("train.sh")), staged, ())
        run = {"ray_submission": submission, "variables": {}, "cwd": str(tmp_path), "command": staged.command}
        start = job_start(folder, {**run, "stage": staged.folder})
        config = json.dumps({"runtime_env": {"env_vars": start["variables"]}})
        node = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", **of_the_node}
        environment = {**node, **start["variables"], "RAY_JOB_CONFIG_JSON_ENV_VAR": config}
        done = subprocess.run(start["entrypoint"], shell=True, env=environment, capture_output=True, check=True)
        return json.loads(done.stdout)["runtime_env"]["env_vars"]

    return run_job


@pytest.mark.parametrize(
    "command",
    [
        "OWN=1 python train.py",
        "PYTHONPATH=. OWN=1 python train.py | cat",
        "unset PYTHONPATH; OWN=1 python train.py",
        "main() { export OWN=1; python train.py; }; main",
        "sh -c 'export OWN=1; python train.py'",
    ],
)
def test_exports_are_forwarded_however_the_driver_is_started(for_workers, command):
    variables = for_workers(f"set -eua\nexport LATE=$(echo etal | rev)\n{command}\n")
    assert (variables["LATE"], variables["OWN"]) == ("late", "1")


def test_a_default_gives_way_to_the_nodes_own_value_which_each_node_keeps(for_workers):
    script = 'export CARD="${CARD:-eth0}"\nexport USED="$CARD"\npython train.py\n'
    variables = for_workers(script, CARD="ib0")
    assert (variables["USED"], variables.get("CARD")) == ("ib0", None)


def test_the_nodes_own_sitecustomize_and_bash_env_still_run(for_workers, tmp_path):
    write("site/sitecustomize.py", "open('python-ran', 'w').close()")
    write("bash_env", "export FROM_BASH_ENV=$BASH_SOURCE$$")
    script = 'test "${FROM_BASH_ENV%$$}" != "$FROM_BASH_ENV" && python train.py\n'
    for_workers(script, PYTHONPATH=str(tmp_path / "site"), BASH_ENV=str(tmp_path / "bash_env"))
    assert (tmp_path / "python-ran").exists()


def test_the_forwarding_leaves_the_scripts_statuses_alone(for_workers):
    script = """
        false | true
        [ "${PIPESTATUS[*]}" = "1 0" ] && (exit 3)
        PYTHONPATH=. test $? = 3 && python train.py
    """
    assert for_workers(script)
