import json
from pathlib import Path

import pytest

from rltui.facts import past
from rltui.facts.past import typical_lengths
from rltui.workload.roles import RealLengths

MODEL = "Qwen/Qwen2.5-7B-Instruct"
GSM8K, MATH = "data/gsm8k/train.parquet", "data/math/train.parquet"


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("openai/gsm8k", "GSM8K"),
        ("/data/GSM8K/", "GSM8K"),
        ("/data/gsm8k/main/train-00000-of-00001.parquet", "GSM8K"),
        ("gsm8k_train.jsonl", "GSM8K"),
        (MATH, "MATH"),
        ("DigitalLearningGmbH/MATH-lighteval", "MATH"),
        ("BytedTsinghua-SIA/DAPO-Math-17k", "DAPO-Math-17k"),
        ("/data/math/dapo-math-17k.parquet", "DAPO-Math-17k"),
        ("agentica-org/DeepScaleR-Preview-Dataset", "DeepScaleR"),
        ("Jiayi-Pan/Countdown-Tasks-3to4", "Countdown"),
        ("data/nq_search/train.parquet", "Natural Questions"),
        ("data/nq_hotpotqa_train/train.parquet", "NQ and HotpotQA"),
    ],
)
def test_a_dataset_is_known_by_its_folder_its_file_or_its_hub_name(path, name):
    lengths = typical_lengths([path], MODEL)
    assert (lengths.source, lengths.typical) == (f"typical of {name}", True)


@pytest.mark.parametrize(
    "path",
    [
        "data/gsm8k_tools/train.parquet",
        "/experiments/gsm8k/data/train.parquet",
        "/experiments/gsm8k/code.parquet",
        "data/math/own.parquet",
        "data/mathvista/train.parquet",
        "open-r1/OpenR1-Math-220k",
        "AI-MO/NuminaMath-TIR",
        "/code/deepscaler/data/code/train.parquet",
        "data/nq_rag/train.parquet",
        "train.parquet",
        "",
    ],
)
def test_a_name_elsewhere_in_the_path_or_inside_another_is_not_taken(path):
    assert typical_lengths([path], MODEL) is None


def test_a_mixture_gets_the_longest_of_what_is_known_of_every_part():
    assert typical_lengths([GSM8K, MATH], MODEL) == RealLengths("typical of GSM8K and MATH", 119, 1698, typical=True)
    assert typical_lengths([GSM8K, "own.parquet"], MODEL) is None
    assert typical_lengths([], MODEL) is None


def test_a_reasoning_model_gets_the_prompts_but_not_the_responses():
    assert typical_lengths([GSM8K], MODEL).response_mean == 280
    lengths = typical_lengths([GSM8K], "deepseek-ai/DeepSeek-R1-Distill-Qwen-7B")
    assert (lengths.prompt_mean, lengths.response_mean) == (105, None)


def test_every_entry_has_a_source_and_no_misspelt_field():
    for entry in json.loads(Path(past.__file__).with_name("dataset_lengths.json").read_text())["datasets"]:
        assert set(entry) - {"prompt_max", "response_mean"} == {"name", "pattern", "prompt_mean", "source"}
        assert entry["prompt_mean"] <= entry.get("prompt_max", entry["prompt_mean"])
