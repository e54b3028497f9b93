"""What `.ci/check-install` asks of the wheel in $INSTALLED_VENV. Only its `rltui` command runs, never this checkout."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet

from tests.gpu.stand_in import h100s
from tests.planning.launches import MODEL, write_script
from tests.runs.jobs import VERL, write
from tests.ui.real_terminal import RealTerminal

pytestmark = pytest.mark.torch  # It downloads a tokenizer.
CHECKOUT = Path(__file__).parents[2]
VENV = Path(os.environ["INSTALLED_VENV"])
RLTUI = str(VENV / "bin/rltui")
QUESTIONS = [f"What is {number} times {number}?" + " Think it over." * (number % 7) for number in range(301)]


@pytest.fixture(scope="session")
def model():
    from huggingface_hub import snapshot_download

    return Path(snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["config.json", "tokenizer*"]))


@pytest.fixture(scope="session")
def longest_prompt(model):
    """As the trainer would count it."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model)
    chat = [{"role": "user", "content": max(QUESTIONS, key=len)}]
    return len(tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False))


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{VENV / 'bin'}:/usr/bin:/bin")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    rows = [
        {"prompt": [{"role": "user", "content": text}], "data_source": "own", "reward_model": {"ground_truth": "1"}}
        for text in QUESTIONS
    ]
    parquet.write_table(pyarrow.Table.from_pylist(rows), "train.parquet")
    changes = {"actor_rollout_ref.rollout.tensor_model_parallel_size": 1, "trainer.default_local_dir": "checkpoints"}
    write_script(tmp_path, {MODEL: model, **changes})


@pytest.fixture
def hub(model, tmp_path, monkeypatch):
    """Serves the model's real files on loopback, as `me/mine`, to a client with an empty cache."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            file = model / self.path.rpartition("/")[2]
            self.send_response(200 if file.is_file() else 404)
            self.end_headers()
            self.wfile.write(file.read_bytes() if file.is_file() else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield
        server.shutdown()


def rltui(*words):
    done = subprocess.run([RLTUI, *words], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stdout[-2000:] + done.stderr
    return done.stdout


def plan(*words):
    return json.loads(rltui("plan", "train.sh", "--trainer", "verl@0.4.1", "--json", *words))


def test_the_wheel_has_every_tracked_file():
    (package,) = VENV.glob("lib/*/site-packages/rltui")
    command = ["git", "-C", CHECKOUT, "ls-tree", "-r", "--name-only", "HEAD", "rltui", "themes", "examples"]
    tracked = subprocess.check_output(command, text=True).splitlines()
    assert tracked
    assert [name for name in tracked if not (package / name.removeprefix("rltui/")).is_file()] == []


def test_it_plans_with_real_parquet_and_a_real_tokenizer(longest_prompt):
    found = plan("--gpus", "8xH100")
    assert (found["data"][0]["rows"], found["data"][0]["longest"]) == (len(QUESTIONS), longest_prompt)
    assert found["memory"]["verdict"] == "fits"


@pytest.mark.usefixtures("hub")
def test_it_fetches_a_config_and_a_tokenizer_from_a_hub(longest_prompt):
    found = plan("--gpus", "8xH100", "--set", f"{MODEL}=me/mine")
    assert (found["memory"]["verdict"], found["data"][0]["longest"]) == ("fits", longest_prompt)


def test_it_plans_every_bundled_example(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for example in sorted(path.parent.name for path in CHECKOUT.glob("examples/*/train.sh")):
        assert json.loads(rltui("plan", "--example", example, "--gpus", "8xH100", "--json"))["batch"]["world_size"]


def test_it_reads_each_process_from_nvml(gpus):
    gpus(*h100s(*[60000] * 8), *(f"process 0 {pid} 20000" for pid in (1111, 2222, 3333)))
    code = (
        "from rltui.agent.machine.gpus import read_gpus; print([p['pid'] for p in read_gpus()['gpus'][0]['processes']])"
    )
    assert subprocess.check_output([VENV / "bin/python", "-c", code], text=True).strip() == "[1111, 2222, 3333]"


def test_it_opens_the_plan_screen():
    with RealTerminal([RLTUI, "plan", "train.sh", "--gpus", "8xH100"]) as terminal:
        terminal.sees("train_batch_size", "fits")
        terminal.type("q")
        assert terminal.exit_code() == 0


def test_it_runs_a_job_and_tails_it():
    write("verl/trainer/main_ppo.py", VERL)
    write("fate", "12 ok")
    run = json.loads(rltui("run", "train.sh", "--trainer", "verl@0.4.1", "--gpus", "8xH100", "--json"))
    assert run["state"] == "finished"
    assert json.loads(rltui("tail", run["id"], "--json"))["metrics"]["critic/score/mean"]["count"] == 12
    with RealTerminal([RLTUI, "tail", run["id"]]) as terminal:
        terminal.sees("finished", "step 12")
        terminal.type("m")
        terminal.sees("─ critic/score/mean ─")


def test_the_demo_runs_on_its_ray():
    assert "finished" in rltui("demo", "--plain")
