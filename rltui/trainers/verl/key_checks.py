"""How the settings are written: missing config files, and keys that are unknown, renamed or mistyped."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from rltui.findings import Finding, Fix, Severity
from rltui.trainers.config import Unknown
from rltui.trainers.hydra_style import Override, check_overrides
from rltui.trainers.source import name_releases
from rltui.trainers.spelling import closest_key, unknown_key
from rltui.trainers.trainer import Job
from rltui.trainers.verl.codebase import Codebase, bundled_codebase, bundled_table
from rltui.trainers.verl.composition import Composed
from rltui.trainers.verl.config_classes import without_field
from rltui.trainers.verl.config_files import Composer, stock_keys
from rltui.trainers.verl.hydra_findings import broken_interpolations, composition_findings, refused_override
from rltui.trainers.verl.keys import ACTOR, ROLLOUT, short
from rltui.trainers.verl.refusals import Refusal, refusals, refused_for_hydra_itself
from rltui.trainers.verl.release import VerlRelease, as_verl
from rltui.trainers.verl.settings import as_settings

HYDRA = "Hydra's config_loader_impl.py _apply_overrides_to_config"
MOST_KEY_FINDINGS = 12
_COUNTS = ("batch_size", "_length", "nnodes", "_per_node", ".n")
"""Keys whose type `option_rules` checks."""
# An old name and a new one, for a key or a section. Whichever the release has is offered for the other.
RENAMED = (
    (f"{ACTOR}.optim.warmup_style", f"{ACTOR}.optim.lr_scheduler_type"),
    ("critic.optim.warmup_style", "critic.optim.lr_scheduler_type"),
    (f"{ACTOR}.checkpoint.contents", f"{ACTOR}.checkpoint.save_contents"),
    ("critic.checkpoint.contents", "critic.checkpoint.save_contents"),
    ("trainer.val_generations_to_log_to_wandb", "trainer.log_val_generations"),
    (f"{ROLLOUT}.multi_turn.max_turns", f"{ROLLOUT}.multi_turn.max_assistant_turns"),
    (f"{ROLLOUT}.update_weights_bucket_megabytes", f"{ROLLOUT}.checkpoint_engine.update_weights_bucket_megabytes"),
    (f"{ROLLOUT}.engine_kwargs.swap_space", f"{ROLLOUT}.engine_kwargs.vllm.swap_space"),
    ("critic.model.fsdp_config", "critic.fsdp"),
    ("custom_reward_function", "reward.custom_reward_function"),
    ("reward_model.reward_manager", "reward.reward_manager.name"),
    ("reward_model.model.path", "reward.reward_model.model_path"),
    ("reward_model", "reward.reward_model"),
    ("trainer.profile_steps", "global_profiler.steps"),
    ("ray_init", "ray_kwargs.ray_init"),
    ("algorithm.rollout_is_threshold", "algorithm.rollout_correction.rollout_is_threshold"),
)


def check_keys(job: Job) -> Iterator[Finding]:
    release, composer = as_verl(job.release), Composer.of(job.launch, as_verl(job.release))
    composed, overrides = composer.over(release.codebase)
    of_words = list(check_overrides(job.launch, sweeps=str(composed.hydra.get("hydra.mode")).upper() == "MULTIRUN"))
    # Whether a group may be chosen twice is for its defaults list to say.
    groups = {each.key for each in composer.overrides} - {each.key for each in overrides}
    yield from (each for each in of_words if not (_is_refused_repeat(each) and each.keys[0] in groups))
    yield from composition_findings(job, composer, composed)
    yield from (refused_override(each, job, "error") for each in refused_for_hydra_itself(composer.of_hydra))
    if composed.missing or composed.unreadable or not composed.values:
        return
    refused = list(islice(refusals(composed.values, overrides), MOST_KEY_FINDINGS))
    if misdirected := _meant_for_megatron(refused, release):
        yield _needs_megatron_config(misdirected, release)
    repeated = {each.keys[0] for each in of_words if _is_refused_repeat(each)}
    for refusal in refused:
        if refusal.kind == "other":
            yield refused_override(refusal, job, _severity(release))
        elif refusal.kind == "present" and refusal.key not in repeated:
            yield _present(refusal, release)
        elif refusal.kind == "absent" and refusal not in misdirected:
            yield _absent(refusal, job, composed)
    fieldless = list(without_field(composed.values, overrides, release.codebase.fields))[:MOST_KEY_FINDINGS]
    for override, name in fieldless:
        if not (misdirected and ".megatron." in override.key):
            yield _fieldless(override.key, name, job)
    said = {override.key for override, _ in fieldless}
    yield from _added_by_mistake(job, composed, [each for each in overrides if each.key not in said])
    yield from _mistyped(job)
    yield from broken_interpolations(job)


def _is_refused_repeat(finding: Finding) -> bool:
    return (finding.id, finding.severity) == ("duplicate-key", "error")


def _severity(release: VerlRelease) -> Severity:
    return "error" if release.knows_every_key else "warning"


@lru_cache(maxsize=64)
def _releases_with(key: str, config_name: str) -> list[str]:
    releases = bundled_table("verl").releases
    return [name for name in releases if key in stock_keys(bundled_codebase("verl", name), config_name).values]


def _keys_it_may_mean(release: VerlRelease, known: Mapping[str, object]) -> Collection[str]:
    """Few keys can make an old release the best guess, though the user has a new one."""
    if release.source != "inferred":
        return known
    newest = bundled_codebase("verl", bundled_table("verl").releases[-1])
    return {*known, *stock_keys(newest, str(known.get(f"{ACTOR}.strategy"))).values}


def _renamed(key: str, known: Mapping[str, object]) -> str | None:
    swaps = ((old, new) for pair in RENAMED for old, new in (pair, pair[::-1]))
    names = (new + key.removeprefix(old) for old, new in swaps if f"{key}.".startswith(f"{old}."))
    return next((name for name in names if name in known), None)


def _meant_for_megatron(refused: list[Refusal], release: VerlRelease) -> list[Refusal]:
    absent = [each for each in refused if each.kind == "absent" and ".megatron." in each.key]
    return [each for each in absent if each.key in stock_keys(release.codebase, "megatron").values]


def _needs_megatron_config(refused: list[Refusal], release: VerlRelease) -> Finding:
    has_group = "model_engine" in stock_keys(release.codebase).values
    fix = Fix("Add model_engine=megatron", set={"model_engine": "megatron"})
    return Finding(
        "megatron-keys",
        _severity(release),
        "config",
        "Megatron's keys are set, but the config is FSDP's",
        f"Hydra refuses {short(refused[0].key)}, which only Megatron's config has.",
        keys=tuple(each.key for each in refused),
        fixes=(fix if has_group else Fix("Pass --config-name=ppo_megatron_trainer"),),
        sources=(HYDRA,),
    )


def _absent(refusal: Refusal, job: Job, composed: Composed) -> Finding:
    release, key, known = as_verl(job.release), refusal.key, composed.values
    releases = bundled_table("verl").releases
    having = _releases_with(key, str(known.get(f"{ACTOR}.strategy")))
    note = "Hydra refuses it." if release.knows_every_key else "Unless yours is a fork that adds it, Hydra refuses it."
    if having:
        note = f"It is a key of verl {name_releases(having, releases)}. {note}"
    is_older = release.codebase.name in releases and all(
        releases.index(name) < releases.index(release.codebase.name) for name in having
    )
    finding = unknown_key(
        key,
        job.config,
        () if having else _keys_it_may_mean(release, known),
        trainer=release.label if not having or release.source != "inferred" else f"verl {release.version or ''}",
        severity=_severity(release),
        renamed_to=_renamed(key, known),
        removed=bool(having) and is_older,
        note=note,
        sources=(HYDRA,),
    )
    finding = replace(finding, title=finding.title.replace(key, short(key)), line=refusal.override.origin.line)
    value = refusal.override.value
    if refusal.override.prefix or refusal.override.key != key or len(finding.keys) > 1 or isinstance(value, Unknown):
        return finding
    add = Fix("Add it with +, if your own code reads it", set={key: value}, confirmed=False)
    return replace(finding, fixes=(*finding.fixes, add))


def _present(refusal: Refusal, release: VerlRelease) -> Finding:
    key, origin = refusal.key, refusal.override.origin
    return Finding(
        "key-exists",
        _severity(release),
        "config",
        f"+{short(key)} adds a key that exists",
        f"{release.label} has a value for it already, and Hydra refuses + for such a key.",
        keys=(key,),
        file=origin.file,
        line=origin.line,
        fixes=(Fix("Drop the +", set={key: refusal.override.value}),),
        sources=(HYDRA,),
    )


def _fieldless(key: str, class_name: str, job: Job) -> Finding:
    release = as_verl(job.release)
    known = as_settings(job.config).defaults
    finding = unknown_key(
        key,
        job.config,
        known,
        trainer=release.label,
        severity=_severity(release),
        renamed_to=_renamed(key, known),
        note=f"Hydra adds it, but from 0.6 verl then builds a {class_name}, which has no such field.",
        sources=("utils/config.py omega_conf_to_dataclass (verl 0.6.0 and later)",),
    )
    return replace(finding, title=finding.title.replace(key, short(key)))


def _added_by_mistake(job: Job, composed: Composed, overrides: list[Override]) -> Iterator[Finding]:
    """`+key` and a YAML file may add any key, so a misspelt one is silently ignored."""
    release = as_verl(job.release)
    strategy = str(composed.values.get(f"{ACTOR}.strategy"))
    stock = stock_keys(release.codebase, strategy).values
    added = [each.key for each in overrides if each.prefix.startswith("+") and each.key not in composed.values]
    for key in [*added, *(key for key in composed.written_at if key not in stock)][: MOST_KEY_FINDINGS * 4]:
        meant = _misspelling_of(key, release.codebase, strategy) if key in job.config else None
        if meant and meant not in job.config.origins:
            note = "Hydra accepts it, and nothing in verl reads it."
            yield unknown_key(key, job.config, (meant,), trainer=release.label, severity="warning", note=note)


@lru_cache(maxsize=256)
def _misspelling_of(key: str, codebase: Codebase, strategy: str) -> str | None:
    """Stricter than for a refused key, as a fork's new key is often an old one with a word changed or added."""
    section, _, name = key.rpartition(".")
    known = stock_keys(codebase, strategy).values
    siblings = [other for other in known if other.rpartition(".")[0] == section and abs(len(other) - len(key)) <= 2]
    meant = closest_key(key, siblings)
    if meant is None or len(name) < 6:
        return None
    letters, meant_letters = Counter(name), Counter(meant.rpartition(".")[2])
    return meant if (letters - meant_letters).total() + (meant_letters - letters).total() <= 2 else None


def _mistyped(job: Job) -> Iterator[Finding]:
    """Text where a switch belongs is true, whatever it says."""
    config = as_settings(job.config)
    for key in config.written:
        value, default = config.values.get(key), config.defaults.get(key)
        if not isinstance(value, str):
            continue
        if isinstance(default, bool) and value:
            meant = value.lower() in ("yes", "on", "true") or closest_key(value, ("true", "false")) == "true"
            cause, fixes = "Python counts any text as true.", [Fix(f"Set it to {meant}", set={key: meant})]
        elif type(default) in (int, float) and not key.endswith(_COUNTS) and not value[:1].isdigit():
            cause, fixes = f"verl expects a number, such as its default of {default}.", []
        else:
            continue
        title = f"{short(key)} is the text {value[:20]!r}"
        yield Finding("mistyped-value", "warning", "config", title, cause, keys=(key,), fixes=tuple(fixes))
