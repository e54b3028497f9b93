"""A user's own script, and a user's own copy of TRL."""

import pytest

from tests.trainers.trl.launches import MODEL, errors, found, open_files, open_recipe

PARSED = """\
from dataclasses import dataclass, field
from trl import GRPOTrainer, ModelConfig, ScriptArguments, TrlParser
from settings import GRPOConfig

@dataclass
class Own(ScriptArguments):
    penalty: float = field(default=0.5, metadata={"help": "x"})

own, training_args, model = TrlParser((Own, GRPOConfig, ModelConfig)).parse_args_and_config()
training_args.num_generations = 4
if own.penalty:
    training_args.max_completion_length = 64
GRPOTrainer(model=model.model_name_or_path, args=training_args).train()
"""
SETTINGS = "import trl\nclass GRPOConfig(trl.GRPOConfig):\n    benchmarks: list[str] = None\n"
BUILT = f"""\
import argparse
from trl import GRPOConfig, GRPOTrainer

GROUP = 6  # für später
parser = argparse.ArgumentParser()
parser.add_argument("--micro", type=int, default=2)
options = parser.parse_args()
config = GRPOConfig(
    output_dir="größe", num_generations=GROUP,
    per_device_train_batch_size=options.micro,
)
GRPOTrainer(model="{MODEL}", args=config).train()
"""


def open_built(folder, script=BUILT, arguments=""):
    files = {"train.sh": f"torchrun --nproc_per_node 4 own.py {arguments}\n", "own.py": script}
    return open_files(folder, files, trainer="trl@1.9.0")


def test_a_scripts_own_fields_are_keys_and_its_assignments_win(tmp_path):
    launch = {"command": "torchrun --nproc_per_node 2 own.py --config recipe.yaml --penalty 1"}
    launch["files"] = {"own.py": PARSED, "settings.py": SETTINGS}
    bench = open_recipe(tmp_path, "trl@1.9.0", **launch, benchmarks=["a"], num_generations=7, penality=2)
    values = bench.plan.config.values
    assert (values["penalty"], values["num_generations"]) == (1.0, 4)
    assert type(values["max_completion_length"]).__name__ == "Unknown"
    assert [error.keys for error in errors(bench.plan)] == [("penality", "penalty")]


def test_a_script_is_recognized_by_its_imports(tmp_path):
    plan = open_files(tmp_path, {"train.sh": "python own.py\n", "own.py": BUILT}).plan
    assert (plan.trainer.name, plan.model.layers) == ("trl", 28)
    assert open_files(tmp_path, {"own.py": "from trl import SFTTrainer\n"}).plan.trainer is None


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_constants_in_the_script_are_checked_and_edited_in_place(tmp_path, newline):
    script = BUILT.replace("\n", newline)
    bench = open_built(tmp_path, script)
    assert found(bench, "uneven-groups").severity == "error"
    bench.set("num_generations", 4)
    bench.set("output_dir", 'a "b"')
    bench.set("per_device_train_batch_size", 3)
    bench.set("beta", 0.1)
    bench.save()
    expected = script.replace("= 6", "= 4").replace(
        'output_dir="größe"', f'beta=0.1,{newline}    output_dir="a \\"b\\""'
    )
    assert (tmp_path / "own.py").read_bytes().decode() == expected
    assert "--micro 3" in (tmp_path / "train.sh").read_text()
    assert (errors(bench.plan), bench.plan.batch.samples_per_step) == ([], 12)


def test_a_removed_keyword_is_an_error_that_can_be_removed(tmp_path):
    bench = open_built(tmp_path, BUILT.replace("num_generations=GROUP", "max_prompt_length=9"))
    finding = found(bench, "removed-key")
    assert finding.severity == "error"
    bench.apply(finding.fixes[0])
    assert not errors(bench.plan)


def test_a_config_made_from_a_dict_is_unknown(tmp_path):
    plan = open_built(tmp_path, BUILT.replace("num_generations=GROUP", "**more")).plan
    assert (errors(plan), plan.batch.samples_per_step) == ([], None)


@pytest.mark.parametrize(
    "change", [("import argparse", "import unsloth, argparse"), ("GRPOTrainer(", "VisionGRPOTrainer(")]
)
def test_another_trainer_softens_errors(tmp_path, change):
    bench = open_built(tmp_path, BUILT.replace(*change))
    assert found(bench, "uneven-groups").severity == "warning"
    assert bench.plan.memory.verdict == "unknown"


CONFIG = """\
class GRPOConfig(TrainingArguments):
    num_generations: int = field(default=5)
    temperature: float = 1.0
    max_completion_length: int = 64
    fork_bonus: float = field(default=0.0)
"""
TRAINER = """\
sampler = RepeatRandomSampler(rows)
message = "must be evenly divisible", "The global eval batch size"
"""


def open_fork(folder, trainer):
    files = {"trl/trainer/grpo_config.py": CONFIG, "trl/trainer/grpo_trainer.py": trainer}
    files["trl/__init__.py"] = '__version__ = "1.9.0"\n'
    sizes = {"per_device_train_batch_size": 1, "gradient_accumulation_steps": 5}
    return open_recipe(folder, None, files=files, fork_bonus=1.0, **sizes)


def test_a_checkouts_source_beats_its_version_file(tmp_path):
    bench = open_fork(tmp_path, TRAINER)
    assert bench.plan.release.source == "checkout"
    assert bench.plan.release.version == "1.9.0"
    assert [error.id for error in errors(bench.plan)] == ["uneven-groups"]


def test_a_fork_with_other_arithmetic_gets_only_warnings(tmp_path):
    bench = open_fork(tmp_path, "sampler = RepeatRandomSampler(rows)\n")
    assert found(bench, "unfamiliar-fork")
    assert not errors(bench.plan)
