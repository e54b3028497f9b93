"""Writes a launch to disk and plans it as the command line would."""

import json

from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench

MODEL = "Qwen/Qwen2.5-1.5B-Instruct"
ACCELERATE = "accelerate launch --config_file accelerate.yaml trl/scripts/grpo.py --config recipe.yaml"


def as_yaml(values):
    return "".join(f"{key}: {json.dumps(value)}\n" for key, value in values.items())


def zero(stage, processes=8, **more):
    config = {"zero_stage": stage, **more}
    return as_yaml({"distributed_type": "DEEPSPEED", "num_processes": processes, "deepspeed_config": config})


def open_files(folder, files, *, entry="train.sh", gpus="8xH100", **request):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    bench = Workbench(PlanRequest(str(folder / entry), gpus=gpus, workdir=str(folder), **request))
    bench.gather()
    return bench


def open_recipe(folder, trainer, *, processes=8, command=ACCELERATE, files=None, gpus="8xH100", **recipe):
    recipe = {"model_name_or_path": MODEL, "dataset_name": "org/prompts", "output_dir": "out", **recipe}
    written = {
        "train.sh": f"#!/bin/bash\n{command}\n",
        "accelerate.yaml": as_yaml({"distributed_type": "MULTI_GPU", "num_processes": processes}),
        "recipe.yaml": as_yaml(recipe),
    }
    return open_files(folder, written | (files or {}), gpus=gpus, trainer=trainer)


def found(bench, name):
    return next((finding for finding in bench.plan.findings if finding.id == name), None)


def errors(plan):
    """As the reference cases count them: memory and data aside."""
    return [f for f in plan.findings if f.severity == "error" and f.category not in ("gpu-memory", "data")]


def assert_fixes_cure(bench, finding):
    fixes = [fix for fix in finding.fixes if fix.changes_launch]
    assert fixes
    for fix in fixes:
        after = bench.preview(fix)
        assert not errors(after), fix.text
        assert finding.id not in {other.id for other in after.findings}, fix.text


def assert_case_holds(folder, case):
    trainer = case["trainer"] + (f"@{case['version']}" if case["version"] else "")
    bench = open_files(folder, case["files"], entry=case["entry"], gpus=case["gpus"], trainer=trainer)
    failures = errors(bench.plan)
    if case["valid"]:
        assert not failures, case["id"]
        assert {name: getattr(bench.plan.batch, name) for name in case["expect"]} == case["expect"], case["id"]
    else:
        assert any(set(failure.keys) & set(case["keys"]) for failure in failures), case["id"]
        assert_fixes_cure(bench, failures[0])


def cases_of(shared, *trainers):
    cases = map(json.loads, (shared / "cases/batch.jsonl").read_text().splitlines())
    return [case for case in cases if case["trainer"] in trainers]
