from importlib.metadata import version

import pytest

from rltui.facts.models.config import shape_from_config
from rltui.facts.models.names import bundled_shapes
from rltui.memory.architectures import ARCHITECTURES
from rltui.memory.parameters import adapter_parameters, parameter_count
from rltui.workload.roles import Lora
from tests.memory import oracle
from tests.memory.jobs import shape

pytestmark = pytest.mark.torch

# transformers has no class for DeepSeekMoE; its count is checked against the published checkpoint's.
IN_TRANSFORMERS = sorted(set(ARCHITECTURES) - {"deepseek"})
BUNDLED = [name for name in bundled_shapes() if shape(name).model_type in IN_TRANSFORMERS]


def build(**config):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    with torch.device("meta"):
        return AutoModelForCausalLM.from_config(AutoConfig.for_model(**config))


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_shape_has_as_many_parameters_as_transformers_builds(name):
    assert parameter_count(shape(name)) == build(**bundled_shapes()[name]["config"]).num_parameters()


@pytest.mark.parametrize("model_type", IN_TRANSFORMERS)
def test_a_config_as_transformers_saves_it_gives_the_same_count(model_type):
    sizes = {"num_hidden_layers": 4, "hidden_size": 512, "num_attention_heads": 8, "num_key_value_heads": 8}
    needs = {"ministral": {"head_dim": 64}, "deepseek_v2": {"num_experts_per_tok": 2}}.get(model_type, {})
    model = build(model_type=model_type, **sizes, **needs)
    assert parameter_count(shape_from_config("m", model.config.to_diff_dict(), "")) == model.num_parameters()


@pytest.mark.parametrize("targets", [(), ("q_proj", "v_proj")])
def test_adapters_have_as_many_parameters_as_peft_adds(targets):
    from peft import LoraConfig, inject_adapter_in_model

    config = LoraConfig(r=8, target_modules=list(targets) or "all-linear")
    model = inject_adapter_in_model(config, build(**bundled_shapes()["Qwen3-0.6B"]["config"]))
    assert adapter_parameters(shape("Qwen3-0.6B"), Lora(8, targets)) == model.num_parameters(only_trainable=True)


@pytest.mark.parametrize("model", ["Llama-3.2-3B", "Llama-3.1-70B", "Qwen3-30B-A3B"])
def test_the_oracle_still_reads_what_is_stored(model):
    from scripts.memory.memory_oracle import Case, measure

    reading = next(reading for reading in oracle.readings() if reading["case"]["model"] == model)
    assert measure(Case(**reading["case"]))[0] == pytest.approx(reading["peak_gib"], rel=0.03)


def quickest(stored, wanted):
    return min(filter(wanted, stored), key=lambda reading: reading["case"].get("layers", 1000))


@pytest.mark.parametrize("kind", ["zero2", "zero3", "tensor_parallel"])
def test_the_step_oracle_still_reads_what_is_stored(kind):
    from scripts.memory.step_oracle import Case, measure

    def can_be_repeated(reading):
        same_release = reading.get("deepspeed") in (None, version("deepspeed"))
        return same_release and (kind == reading["case"]["sharding"] or kind in reading["case"])

    reading = quickest(oracle.readings(oracle.STEP_READINGS), can_be_repeated)
    fresh = measure(Case(**reading["case"]))
    assert fresh["peak_gib"] == pytest.approx(reading["peak_gib"], rel=0.03)
    assert fresh["least_card_gib"] == pytest.approx(reading["least_card_gib"], rel=0.1)
