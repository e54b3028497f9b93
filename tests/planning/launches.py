"""A verl launch to vary, and a small model whose tokenizer makes one token of each word."""

import json

from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench

ACTOR, ROLLOUT = "actor_rollout_ref.actor", "actor_rollout_ref.rollout"
MICRO, MODEL = f"{ACTOR}.ppo_micro_batch_size_per_gpu", "actor_rollout_ref.model.path"
SETTINGS = {
    "algorithm.adv_estimator": "grpo",
    "data.train_files": "train.parquet",
    "data.val_files": "train.parquet",
    "data.train_batch_size": 256,
    "data.max_prompt_length": 512,
    "data.max_response_length": 1024,
    MODEL: "Qwen/Qwen2.5-7B-Instruct",
    "actor_rollout_ref.model.use_remove_padding": True,
    f"{ACTOR}.ppo_mini_batch_size": 64,
    MICRO: 4,
    f"{ROLLOUT}.name": "vllm",
    f"{ROLLOUT}.n": 8,
    f"{ROLLOUT}.gpu_memory_utilization": 0.5,
    f"{ROLLOUT}.max_num_batched_tokens": 65536,
    f"{ROLLOUT}.log_prob_micro_batch_size_per_gpu": 2,
    "trainer.logger": "[console]",
    "trainer.n_gpus_per_node": 8,
    "trainer.save_freq": 10,
}
TEMPLATE = "{% for m in messages %}{{ m.role }} {{ m.content }} {% endfor %}{% if add_generation_prompt %}go{% endif %}"


def write_script(folder, changes=(), before="", name="train.sh"):
    settings = " \\\n".join(f"    {key}={value}" for key, value in {**SETTINGS, **dict(changes)}.items())
    (folder / name).write_text(f'#!/bin/bash\n{before}\npython3 -m verl.trainer.main_ppo \\\n{settings} "$@"\n')
    return folder / name


def bench(folder, changes=(), before="", **request):
    request = {"gpus": "8xH100", "trainer": "verl@0.4.1", "workdir": str(folder), **request}
    workbench = Workbench(PlanRequest(str(write_script(folder, changes, before)), **request))
    workbench.gather()
    return workbench


def finding(workbench, identity):
    return next((found for found in workbench.plan.findings if found.id == identity), None)


def write_model(folder, template=TEMPLATE):
    from tokenizers import Tokenizer, models, pre_tokenizers

    folder.mkdir()
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps({"chat_template": template}))
    sizes = {"num_hidden_layers": 2, "hidden_size": 64, "intermediate_size": 128, "vocab_size": 1000}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 4096}
    (folder / "config.json").write_text(json.dumps({"model_type": "qwen2", **sizes, **heads}))
    return folder


def write_parquet(path, word_counts, without=(), **options):
    """The chat template adds two tokens to each prompt."""
    import pyarrow
    from pyarrow import parquet

    prompts = [[{"role": "user", "content": "word " * count}] for count in word_counts]
    rows = len(prompts)
    columns = {"prompt": prompts, "data_source": ["own"] * rows, "reward_model": [{"ground_truth": "1"}] * rows}
    parquet.write_table(pyarrow.table({k: v for k, v in columns.items() if k not in without}), path, **options)


def write_environment(folder, **versions):
    """A virtual environment as it lies on disk. Its interpreter leaves a mark if anything starts it."""
    site = folder / "lib/python3.11/site-packages"
    for name, version in versions.items():
        (site / f"{name}-{version}.dist-info").mkdir(parents=True)
    (folder / "pyvenv.cfg").write_text("home = /usr/bin\ninclude-system-site-packages = false\n")
    (folder / "bin").mkdir()
    for name in ("python", "python3"):
        (folder / "bin" / name).write_text(f"#!/bin/sh\ntouch {folder}/started\n")
        (folder / "bin" / name).chmod(0o755)
    return folder / "bin/python"
