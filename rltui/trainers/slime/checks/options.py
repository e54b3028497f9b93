"""The flags that need, or rule out, one another."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.findings import Fix
from rltui.trainers.kit.problems import Problem, Proposal, setting
from rltui.trainers.slime.layout import PROMPT, TOTAL, Slime


def _refused(trait: str, title: str, keys: tuple[str, ...], *proposals: Proposal | Fix) -> Problem:
    return Problem(trait, trait, title, "It stops at start-up.", keys, proposals, category="config")


def run_is_described(layout: Slime) -> Iterator[Problem]:
    given = layout.config.values.get
    if given("num_rollout") is None and given("num_epoch") is None:
        keys = ("num_rollout", "num_epoch")
        yield _refused("needs-length", "Neither num_rollout nor num_epoch is set", keys, setting({keys[1]: 1}))
    if given("save_interval") is not None and given("save") is None:
        advice = Fix("Give --save a folder for the checkpoints")
        yield _refused("needs-folder", "save_interval needs save", ("save", "save_interval"), advice)
    if given("eval_interval") is not None and not layout.on("eval_prompt_data") and not layout.on("eval_config"):
        keys = ("eval_interval", "eval_prompt_data")
        proposals = setting({keys[0]: None}), Fix("Give --eval-prompt-data a name and a path")
        yield _refused("needs-evaluation", "eval_interval needs data to evaluate on", keys, *proposals)


def kl_is_set_once(layout: Slime) -> Iterator[Problem]:
    in_reward = layout.config.number("kl_coef") != 0
    if (in_reward or layout.on("use_kl_loss")) and layout.config.get("ref_load") is None:
        advice = Fix("Give --ref-load the folder of the model, converted for Megatron")
        yield _refused("needs-reference", "A KL term needs ref_load", ("ref_load", "use_kl_loss"), advice)
    if in_reward and layout.config.number("kl_loss_coef") != 0:
        keys = ("kl_coef", "kl_loss_coef")
        proposals = (setting({key: 0.0}, "experiment") for key in keys)
        yield _refused("one-kl", "Only one of kl_coef and kl_loss_coef may be set", keys, *proposals)


def estimator_has_what_it_needs(layout: Slime) -> Iterator[Problem]:
    config, key = layout.config, "normalize_advantages"
    if (name := config.text("advantage_estimator")).startswith("reinforce_plus_plus") and not config.flag(key):
        yield _refused("normalizes", f"{name} needs {key}", (key, "advantage_estimator"), setting({key: True}))
    if all(map(config.flag, keys := ("use_tis", "use_rollout_logprobs"))):
        proposals = (setting({key: False}, "experiment") for key in keys)
        yield _refused("one-correction", "use_tis and use_rollout_logprobs rule each other out", keys, *proposals)


def temperature_is_positive(layout: Slime) -> Iterator[Problem]:
    if layout.config.number(key := "rollout_temperature") <= 0:
        yield _refused("positive-temperature", f"{key} must be above 0", (key,), setting({key: 1.0}, "experiment"))


def prompt_leaves_room(layout: Slime) -> Iterator[Problem]:
    if layout.size(PROMPT) >= (context := layout.size(TOTAL)):
        title, shorter = f"{PROMPT} must be below {TOTAL}", setting({PROMPT: context - 1}, "experiment")
        yield _refused("prompt-within-context", title, (PROMPT, TOTAL), shorter)


RULES = (run_is_described, kl_is_set_once, estimator_has_what_it_needs, temperature_is_positive, prompt_leaves_room)
