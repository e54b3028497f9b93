import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltui.facts.hub import HubSettings
from rltui.facts.models.config import shape_from_config
from rltui.facts.models.lookup import ModelSearch, find_model
from rltui.facts.models.names import bundled_shapes
from rltui.hosts.local import LocalHost
from rltui.memory.estimate import estimate
from tests.memory.jobs import H100, grpo

CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": 3,
    "hidden_size": 256,
    "intermediate_size": 512,
    "num_attention_heads": 8,
    "vocab_size": 1000,
    "max_position_embeddings": 2048,
}


def save(folder, data=None):
    folder.mkdir(parents=True)
    (folder / "config.json").write_bytes(json.dumps(CONFIG).encode() if data is None else data)


def find(path, cwd, look_on_disk=True):
    search = ModelSearch(LocalHost(), str(cwd), HubSettings.of(os.environ, str(cwd), {}), on_disk=look_on_disk)
    return find_model(path, search, use_network=False)


def test_a_folders_config_beats_its_name(tmp_path):
    save(tmp_path / "Qwen2.5-7B")
    shape = find("Qwen2.5-7B/", tmp_path)
    assert (shape.layers, shape.kv_heads, shape.head_dim, shape.source) == (3, 8, 32, "config.json")


def test_this_machines_folders_say_nothing_about_another_machine(tmp_path):
    save(tmp_path / "Qwen2.5-7B")
    assert find("Qwen2.5-7B", tmp_path, look_on_disk=False).layers == 28


def test_the_cache_gives_the_snapshot_that_main_points_to(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    repository = tmp_path / "models--me--mine"
    save(repository / "snapshots/aaa", json.dumps({**CONFIG, "num_hidden_layers": 9}).encode())
    save(repository / "snapshots/bbb")
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("bbb")
    assert find("me/mine", "/").layers == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_by_a_windows_editor_reads_the_same(tmp_path, encoding):
    save(tmp_path / "m", json.dumps(CONFIG, indent=2).replace("\n", "\r\n").encode(encoding))
    assert find("m", tmp_path).layers == 3


@pytest.mark.parametrize("data", [b"{", b"[]", b"\xff\x00", b"[" * 100_000, b"{}"], ids=lambda data: repr(data[:3]))
def test_a_broken_config_gives_no_shape(tmp_path, data):
    save(tmp_path / "Qwen2.5-7B", data)
    assert find("Qwen2.5-7B", tmp_path) is None


@pytest.mark.parametrize(
    ("rope", "context"),
    [
        ({"type": "yarn", "factor": 4.0, "original_max_position_embeddings": 1024}, 4096),
        ({"rope_type": "linear", "factor": 4}, 8192),
        ({"rope_type": "llama3", "factor": 8.0, "original_max_position_embeddings": 256}, 2048),
        (None, 2048),
    ],
)
def test_rope_scaling_sets_the_context(rope, context):
    assert shape_from_config("m", {**CONFIG, "rope_scaling": rope}, "").max_positions == context


@pytest.mark.parametrize(
    ("config", "why"),
    [
        ({"model_type": "llava", "text_config": CONFIG, "vision_config": {"depth": 2}}, "vision-language"),
        ({**CONFIG, "layer_types": ["linear_attention", "full_attention"]}, "linear-attention"),
        ({**CONFIG, "model_type": "jamba"}, "jamba"),
        ({**CONFIG, "quantization_config": {"bits": 4}}, "quantized"),
    ],
)
def test_an_unmodelled_model_keeps_its_dimensions_and_its_memory_is_unknown(config, why):
    shape = shape_from_config("m", config, "")
    result = estimate(grpo(model=shape), H100)
    assert (shape.heads, result.verdict, result.peak_gib) == (8, "unknown", None)
    assert why in result.reason


JUNK = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | st.just([1]) | st.just({"a": 1})


@given(st.data())
def test_no_value_in_a_config_breaks_the_reader_or_the_estimate(data):
    config = bundled_shapes()[data.draw(st.sampled_from(["DeepSeek-V3", "Gemma-3-4B", "Qwen2-57B-A14B"]))]["config"]
    keys = st.sampled_from([*config, "rope_scaling", "layer_types", "head_dim"])
    shape = shape_from_config("m", {**config, **data.draw(st.dictionaries(keys, JUNK, max_size=3))}, "")
    if shape is not None:
        result = estimate(grpo(model=shape), H100)
        assert result.reason or result.peak_gib > 0
