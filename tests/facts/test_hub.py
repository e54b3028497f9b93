"""The job's own settings decide where a model or dataset is looked for, and whether the hub is asked."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub.constants
import pytest

from rltui.facts import hub as hub_module
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from tests.planning.launches import MODEL, bench, finding, write_environment, write_parquet

CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": 3,
    "hidden_size": 256,
    "intermediate_size": 512,
    "num_attention_heads": 8,
    "vocab_size": 1000,
    "max_position_embeddings": 2048,
}
MINE = {MODEL: "me/mine"}


def cache_model(cache, commit="aaa", ref="main", **changes):
    repository = cache / "models--me--mine"
    (repository / "snapshots" / commit).mkdir(parents=True)
    (repository / "snapshots" / commit / "config.json").write_text(json.dumps({**CONFIG, **changes}))
    (repository / "refs").mkdir(exist_ok=True)
    (repository / "refs" / ref).write_text(commit)


def plan_trl(folder, options, before=""):
    (folder / "t.sh").write_text(f"{before}\ntrl grpo --model_name_or_path me/mine --output_dir o {options}\n")
    workbench = Workbench(PlanRequest(str(folder / "t.sh"), gpus="1xH100", workdir=str(folder), trainer="trl@0.25.1"))
    workbench.gather()
    return workbench


@pytest.fixture
def hub(monkeypatch):
    """A hub on loopback, which this process takes for its own. It lists what it was asked, with the token."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if "/resolve/" in self.path:
                asked.append((self.path, self.headers.get("Authorization")))
            allowed = "/gated/" not in self.path or self.headers.get("Authorization") == "Bearer good"
            self.send_response(404 if "private" in self.path else 200 if allowed else 401)
            self.end_headers()
            self.wfile.write(json.dumps(CONFIG).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HF_TOKEN", "mine")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(hub_module, "ANSWER_SECONDS", 120)
        yield asked
        server.shutdown()


@pytest.mark.parametrize(
    ("before", "cache"),
    [
        ("export HF_HOME=$PWD/hf", "hf/hub"),
        ("export HF_HOME=hf", "hf/hub"),
        ("export HF_HUB_CACHE=$PWD/models HF_HOME=/nowhere", "models"),
        ("export TRANSFORMERS_CACHE=$PWD/old", "old"),
        ("export ROOT=$PWD HF_HOME='$ROOT/hf'", "hf/hub"),
    ],
)
def test_a_scripts_export_names_the_cache(tmp_path, before, cache):
    cache_model(tmp_path / cache)
    assert bench(tmp_path, MINE).plan.model is None
    assert bench(tmp_path, MINE, before).plan.model.layers == 3


def test_a_supplied_variable_names_the_cache(tmp_path):
    cache_model(tmp_path / "hf/hub")
    assert bench(tmp_path, MINE, variables={"HF_HOME": str(tmp_path / "hf")}).plan.model.layers == 3
    workbench = bench(tmp_path, MINE)
    workbench.supply("HF_HOME", str(tmp_path / "hf"))
    workbench.gather()
    assert workbench.plan.model.layers == 3


def test_transformers_5_ignores_its_old_cache_variable(tmp_path):
    cache_model(tmp_path / "old")
    python = write_environment(tmp_path / "venv", transformers="5.1.0")
    assert bench(tmp_path, MINE, "export TRANSFORMERS_CACHE=$PWD/old", python=str(python)).plan.model is None


def test_a_dataset_is_found_in_the_jobs_cache(tmp_path):
    snapshot = tmp_path / "hf/hub/datasets--me--sums/snapshots/aaa"
    snapshot.mkdir(parents=True)
    write_parquet(snapshot / "train.parquet", [1, 2, 3])
    script = "from datasets import load_dataset\nimport trl\nload_dataset(args.dataset_name)\ntrl.GRPOTrainer()\n"
    (tmp_path / "train.py").write_text(script)
    (tmp_path / "t.sh").write_text(
        "export HF_HOME=$PWD/hf\npython train.py --dataset_name me/sums --num_generations 2\n"
    )
    workbench = Workbench(PlanRequest(str(tmp_path / "t.sh"), gpus="1xH100", workdir=str(tmp_path), trainer="trl"))
    workbench.gather()
    assert workbench.plan.data[0].rows == 3


def test_a_named_revision_picks_its_own_snapshot(tmp_path):
    cache_model(tmp_path / "hub")
    cache_model(tmp_path / "hub", "bbb123", "wide", num_hidden_layers=9)
    workbench = plan_trl(tmp_path, "--model_revision wide", "export HF_HOME=$PWD")
    layers = [workbench.plan.model.layers]
    for revision in ("main", "bbb123", "absent"):
        workbench.set("model_revision", revision)
        workbench.gather()
        layers.append(workbench.plan.model and workbench.plan.model.layers)
    assert layers == [9, 3, 9, None]


def test_the_hub_is_asked_for_config_json_alone_and_not_for_a_bundled_model(tmp_path, hub):
    layers = [bench(tmp_path, {MODEL: name}).plan.model.layers for name in ("Qwen/Qwen2.5-7B", "me/mine")]
    assert (layers, hub) == ([28, 3], [("/me/mine/resolve/main/config.json", "Bearer mine")])
    assert bench(tmp_path, {MODEL: "me/qwen2.5-7b-private"}).plan.model.layers == 28


@pytest.mark.parametrize("before", ["export HF_HUB_OFFLINE=1", "export TRANSFORMERS_OFFLINE=true"])
def test_an_offline_job_asks_for_neither_a_config_nor_a_tokenizer(tmp_path, hub, before):
    write_parquet(tmp_path / "train.parquet", [1, 2])
    plan = bench(tmp_path, MINE, before).plan
    assert (hub, plan.model, plan.data[0].rows) == ([], None, 2)


def test_a_gated_model_is_named_as_such_until_the_job_has_a_token_with_access(tmp_path, hub):
    gated = {MODEL: "me/gated"}
    assert "answered 401" in finding(bench(tmp_path, gated), "model-access-denied").cause
    assert bench(tmp_path, gated, "export HF_TOKEN=good").plan.model.layers == 3


def test_no_token_goes_to_an_address_that_only_the_script_names(tmp_path, hub):
    bench(tmp_path, MINE, "export HF_ENDPOINT=$HF_ENDPOINT/mirror")
    assert hub == [("/mirror/me/mine/resolve/main/config.json", None)]


@pytest.mark.parametrize(
    ("vllm", "context", "warns"), [("0.29.0", 8192, False), ("0.30.0", 2048, True), (None, 8192, True)]
)
def test_yarn_extends_the_context_only_for_a_vllm_that_does(tmp_path, vllm, context, warns):
    cache_model(
        tmp_path / "hub", rope_scaling={"type": "yarn", "factor": 4.0, "original_max_position_embeddings": 2048}
    )
    python = write_environment(tmp_path / "venv", **({"vllm": vllm} if vllm else {"torch": "2.6.0"}))
    changes = {**MINE, "data.max_response_length": 4096}
    workbench = bench(tmp_path, changes, "export HF_HOME=$PWD", python=str(python))
    assert (workbench.plan.model.max_positions, bool(finding(workbench, "beyond-model-context"))) == (context, warns)
