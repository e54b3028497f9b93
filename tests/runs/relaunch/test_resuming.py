from pathlib import Path

from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.runs.relaunch.resume_advice import resume_advice
from tests.runs.jobs import write

TRAIN = """
from trl import GRPOConfig, GRPOTrainer

config = GRPOConfig(output_dir="out", save_steps=50)
learner = GRPOTrainer(model="Qwen/Qwen2.5-0.5B-Instruct", args=config)
learner.model.train()
learner.train({})
"""


def advice_for(arguments, cut_off=None, saved="checkpoint-50"):
    write("train.py", TRAIN.format(arguments))
    write("train.sh", "python train.py\n")
    workbench = Workbench(PlanRequest("train.sh"))
    out = Path("out").absolute()
    checkpoint = {"folder": str(out), "step": 50, "path": str(out / saved), "cut_off": cut_off and str(out / cut_off)}
    return workbench, resume_advice(workbench.plan, 100, checkpoint, None)


def test_a_script_that_never_asks_to_resume_is_offered_the_edit():
    workbench, advice = advice_for("")
    assert advice.lines == (
        "It can resume from step 50, which loses 50 steps.",
        "train.py never asks to resume, and would ignore out/checkpoint-50.",
    )
    workbench.apply(advice.fix)
    assert "+learner.train(resume_from_checkpoint=learner.args.resume_from_checkpoint)" in workbench.diff()
    assert workbench.plan.config.values["resume_from_checkpoint"] == "out/checkpoint-50"


def test_the_plan_offers_it_too():
    write("out/checkpoint-50/trainer_state.json", "{}")
    write("out/checkpoint-100/model.safetensors", "")
    workbench, advice = advice_for("")
    workbench.gather(only_quick=True)
    finding = next(finding for finding in workbench.plan.findings if finding.id == "checkpoint-not-resumed")
    assert (finding.line, finding.fixes[0]) == (6, advice.fix)


def test_a_checkpoint_is_named_as_it_is_on_disk():
    write("out/checkpoint-0000050/trainer_state.json", "{}")
    workbench, advice = advice_for("", saved="checkpoint-0000050")
    workbench.gather(only_quick=True)
    finding = next(finding for finding in workbench.plan.findings if finding.id == "checkpoint-not-resumed")
    assert "out/checkpoint-0000050 " in finding.cause
    assert advice.lines[1].endswith("out/checkpoint-0000050.")
    assert finding.fixes[0].set == advice.fix.set == {"resume_from_checkpoint": "out/checkpoint-0000050"}


def test_a_script_that_would_pick_a_half_written_checkpoint_is_not_said_to_resume():
    _, advice = advice_for("resume_from_checkpoint=get_last_checkpoint('out')", cut_off="checkpoint-100")
    assert not advice.resumes
    assert advice.lines[0].startswith("out/checkpoint-100 is half written, and it would try to load that.")
