"""The questions that change what is planned for: GPUs, model, real lengths, and the fit."""

from __future__ import annotations

from functools import partial

from textual.content import Content

from rltui.facts.gpu_models import GPU_MODELS
from rltui.facts.gpus import device_id, read_hardware
from rltui.facts.models.names import bundled_shapes
from rltui.findings import Fix
from rltui.planning.plan import Fit
from rltui.planning.values import parse_lengths
from rltui.planning.workbench import Workbench
from rltui.ui.dialogs.picker import Picker
from rltui.ui.dialogs.prompt import Prompt
from rltui.ui.dialogs.sheet import Sheet
from rltui.ui.drawing.findings import FIX_KEYS, fix_lines
from rltui.ui.plan.gpu_picker import GpuPicker
from rltui.ui.screen import MainScreen
from rltui.ui.text import BLANK, MUTED, paragraphs, wrapped

_OWN_GPUS = "this machine's"
_OWN_MODEL = "the launch's own"


async def choose_gpus(screen: MainScreen, workbench: Workbench) -> None:
    machine = await screen.wait_for("Asking NVML", partial(read_hardware, workbench.host))
    if machine.gpus:
        chosen = await screen.ask(GpuPicker(machine.gpus, workbench.plan))
        if chosen:
            await screen.wait_for("Asking NVML", partial(workbench.choose_devices, map(device_id, chosen)))
            # Said here too, since errors can push the finding out of sight.
            for finding in workbench.plan.findings:
                if finding.id == "devices-overridden":
                    screen.status.say(f"{finding.title}.", "warning")
        if chosen != []:
            return
    count = workbench.plan.needs.gpus_per_node or 1
    options = {f"{count}x{model.label}": f"{model.usable_gib:.0f} GiB usable on each" for model in GPU_MODELS}
    if workbench.request.gpus:
        options[_OWN_GPUS] = ""
    picker = Picker(
        "Plan for these GPUs, per node", options, workbench.request.gpus, other="write one like 4xA100-40GB"
    )
    if spec := await screen.ask(picker):
        workbench.choose_hardware(None if spec == _OWN_GPUS else spec)


async def choose_model(screen: MainScreen, workbench: Workbench) -> None:
    options = {_OWN_MODEL: "", **dict.fromkeys(bundled_shapes(), "")}
    picker = Picker("Estimate with this model's shape", options, workbench.request.model, "give a folder or hub id")
    if name := await screen.ask(picker):
        workbench.choose_model(None if name == _OWN_MODEL else name)


async def choose_lengths(screen: MainScreen, workbench: Workbench) -> None:
    def question(kind: str, example: str, value: str | None) -> Prompt:
        text = (
            f"How many tokens does a {kind} really have? Give the mean, or mean and longest as in {example}. "
            "Leave it empty to let rltui decide. Only the estimate changes."
        )
        return Prompt(f"Real {kind} length", text, lambda typed: parse_lengths(typed.strip(), None), value or "")

    response = await screen.ask(question("response", "900:4096", workbench.request.response_tokens))
    if response is None:
        return
    prompt = await screen.ask(question("prompt", "120:400", workbench.request.prompt_tokens))
    prompt = workbench.request.prompt_tokens or "" if prompt is None else prompt
    workbench.choose_lengths(prompt.strip() or None, response.strip() or None)


def _fit_lines(fit: Fit, width: int) -> list[Content]:
    rows = paragraphs(fit.summary, width)
    for index, option in enumerate(fit.options):
        cost = wrapped((option.cost, MUTED), width, ("   cost: ", MUTED)) if option.cost else []
        rows += [BLANK, *fix_lines(index, option.fix, width), *cost]
    return rows


async def choose_fit(screen: MainScreen, workbench: Workbench) -> Fix | None:
    fit = await screen.wait_for("Looking for settings that fit", workbench.fit)
    fixes = {key: option.fix for key, option in zip(FIX_KEYS, fit.options, strict=False)}
    if fixes:
        fixes["enter"] = fixes["1"]
    answers = {key: {"enter": "apply the first"}.get(key, "apply") for key in fixes}
    return fixes.get(await screen.ask(Sheet("Fit", partial(_fit_lines, fit), answers)) or "")
