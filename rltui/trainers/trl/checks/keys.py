"""How the settings are written: missing files, and keys that are unknown, mistyped or without effect."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rltui.findings import Finding, Fix, Severity
from rltui.trainers.checks import if_known
from rltui.trainers.config import Config, Origin
from rltui.trainers.flags import guess_value
from rltui.trainers.kit.layers.flag_findings import flag_findings
from rltui.trainers.kit.layers.flags_over_file import FlagsOverFile
from rltui.trainers.kit.layers.yaml_file import ConfigFile
from rltui.trainers.source import name_releases, release_for
from rltui.trainers.spelling import closest_key, unknown_key
from rltui.trainers.trl.command import TrlCommand
from rltui.trainers.trl.layers import is_preset, means_none
from rltui.trainers.trl.layout import Trl
from rltui.trainers.trl.program import LAUNCHER_KEYS
from rltui.trainers.trl.releases import TrlRelease, table
from rltui.trainers.trl.traits import CONFIG_CLASSES, KEYS

_FOR_THE_LAUNCHER = {*LAUNCHER_KEYS, "accelerate_config", "config_file", "main_process_port", "machine_rank"}
_TRL_PARSER = ("TRL: trl/scripts/utils.py, TrlParser.parse_args_and_config",)


def check_keys(layout: Trl) -> Iterator[Finding]:
    for check in (_files, _flags, _recipe_keys, _recipe_types, _script_keywords, _required, _without_effect):
        yield from check(layout, layout.command)
    yield from _processes_untold(layout)


def _processes_untold(layout: Trl) -> Iterator[Finding]:
    if layout.release.launcher == "yaml" and (count := if_known(lambda: layout.processes)) and count.assumed:
        cause = "A recipe doesn't say how it is launched. Open the script that starts it to be sure."
        yield Finding("processes-assumed", "info", "hardware", f"Assuming {count.total} training GPUs", cause)


def _certain(release: TrlRelease) -> bool:
    """Whether the parser that will run is known."""
    return release.program.is_complete and release.source != "inferred"


def _files(layout: Trl, command: TrlCommand) -> Iterator[Finding]:
    named = {"config": command.recipe, "config_file": command.accelerate, "deepspeed": command.deepspeed}
    for key, file in named.items():
        if file and not is_preset(file, command.launcher):
            yield from file.findings(layout.job.launch, key)


def _flags(layout: Trl, command: TrlCommand) -> Iterator[Finding]:
    release = layout.release
    line = layout.config.layer(FlagsOverFile).line
    given = line.given()
    refuses = layout.script.unknown_keys != "ignored" or (release.launcher == "trl" and layout.has("cli_forwards"))
    for finding in flag_findings(line, "error" if _certain(release) else "warning"):
        key = finding.keys[0] if finding.keys else ""
        unsure = finding.id in ("stray-argument", "flag-ambiguous") and not (release.program.is_complete and refuses)
        if not unsure and not (finding.id == "flag-type" and means_none(release, key, given.values.get(key))):
            yield finding
    for use in line.unrecognized:
        if not layout.job.launch.words[use.index].unknowns and not (
            release.launcher == "trl" and _is_launcher_option(use.key)
        ):
            yield from _unknown(release, use.key, given, refuses)
    if release.launcher == "trl" and not layout.has("cli_forwards"):
        for key in _FOR_THE_LAUNCHER.intersection(given.values):
            outcome = "refuses" if refuses else "ignores"
            title, cause = f"`trl {command.target}` {outcome} --{key}", "Use `accelerate launch` with this release."
            severity: Severity = "error" if refuses and _certain(release) else "warning"
            sources = (f"{release.named}: trl/cli.py, main",)
            yield Finding("launcher-option-dropped", severity, "config", title, cause, (key,), sources=sources)


def _is_launcher_option(key: str) -> bool:
    prefixes = ("main_process_", "machine_", "rdzv_", "master_", "node_", "fsdp_", "deepspeed_", "zero3_", "dynamo_")
    return key in _FOR_THE_LAUNCHER or key.startswith(prefixes) or key in ("standalone", "same_network", "tee")


def _recipe_keys(layout: Trl, command: TrlCommand) -> Iterator[Finding]:
    release, recipe = layout.release, command.recipe
    if recipe is None or not recipe.readable:
        return
    refuses = layout.script.unknown_keys == "parser-decides" and layout.has("parser_refuses_yaml")
    for key, value in recipe.data.items():
        if (
            key in release.program.flags.by_key
            or key == "env"
            or (release.forwards_options and _is_launcher_option(key))
        ):
            continue
        origin = recipe.origin(key)
        if key in _FOR_THE_LAUNCHER and not refuses:
            yield from _meant_for_launcher(layout, key, value, recipe, origin)
        else:
            written = Config({key: value}, {**layout.config.origins, key: origin})
            yield from _unknown(
                release, key, written, refuses or (release.launcher == "trl" and layout.has("cli_forwards"))
            )


def _meant_for_launcher(layout: Trl, key: str, value: object, recipe: ConfigFile, origin: Origin) -> Iterator[Finding]:
    if (used := layout.config.values.get(key)) != value:
        cause = "The launcher never reads the recipe." + ("" if used is None else f" It uses {used}.")
        title = f"{key}: {value} in {recipe.name.rpartition('/')[2]} has no effect"
        yield Finding("launcher-key-in-recipe", "info", "config", title, cause, (key,), origin.file, origin.line)


def _unknown(release: TrlRelease, key: str, written: Config, refused: bool, keyword: bool = False) -> Iterator[Finding]:
    known = release.fields if keyword else release.program.flags.by_key
    elsewhere = _releases_with(release, key)
    renamed = KEYS.other_name(key, known)
    complete = keyword or release.program.is_complete
    # A word more or fewer, as in `hub_model_revision`, is more likely a script's own key than a slip.
    misspelt = (closest_key(key, known) or "").count("_") == key.count("_") and closest_key(key, known)
    if not complete and not (renamed or elsewhere or misspelt):
        return
    certain = refused and complete and (release.source != "inferred" or not elsewhere)
    if not complete:
        outcome = "It matters only if your script defines it."
    else:
        outcome = "The job stops at start-up." if refused else "It is silently ignored."
    finding = unknown_key(
        key,
        written,
        known,
        trainer=release.label,
        severity="error" if certain else "warning",
        renamed_to=renamed,
        removed=bool(elsewhere) and not renamed and not _only_later(release, key),
        note=f"{elsewhere} has it. {outcome}" if elsewhere and not renamed else outcome,
        sources=() if keyword else _TRL_PARSER,
    )
    fixes = (fix for fix in finding.fixes if not any(_needs_one_value(release, *pair) for pair in fix.set.items()))
    # A value that was ignored so far starts to count once its key is right.
    yield replace(
        finding, fixes=tuple(replace(fix, effect="experiment") if fix.set and not refused else fix for fix in fixes)
    )


def _needs_one_value(release: TrlRelease, key: str, value: object) -> bool:
    """Whether a list would be given to a key that takes a single value."""
    field = release.program.arguments.get(key)
    return isinstance(value, list) and field is not None and field.type[0] != "[" and field.item_type != "other"


def _table_names(release: TrlRelease, key: str) -> Iterator[tuple[str, str]]:
    for class_name in (CONFIG_CLASSES[release.algorithm], "ModelConfig", "ScriptArguments"):
        yield "trl", f"{class_name}.{key}"
    yield "transformers", f"TrainingArguments.{key}"


def _releases_with(release: TrlRelease, key: str) -> str:
    for package, name in _table_names(release, key):
        if having := table(package).releases_with(name):
            return f"{'TRL' if package == 'trl' else package} {name_releases(having, table(package).releases)}"
    return ""


def _only_later(release: TrlRelease, key: str) -> bool:
    versions = {"trl": release.nearest, "transformers": release.transformers}
    for package, name in _table_names(release, key):
        if having := table(package).releases_with(name):
            return release_for(versions[package], having) is None
    return False


def _recipe_types(layout: Trl, command: TrlCommand) -> Iterator[Finding]:
    release, config = layout.release, layout.config
    for key in command.recipe.data if command.recipe else ():
        field, value, origin = release.program.arguments.get(key), config.values.get(key), config.origins.get(key)
        if field is None or origin is None or origin.word is not None or field.type[0] == "[":
            continue
        # Text that converts has been converted already.
        if field.item_type in ("int", "float", "bool") and isinstance(value, str):
            meant = guess_value(value.replace(",", ""))
            whole = int(meant) if isinstance(meant, float) and meant.is_integer() else meant
            fixes = (
                (Fix(f"{key} {value} → {whole}", {key: whole}),)
                if field.item_type == "int" and type(whole) is int
                else ()
            )
            kind = {"int": "a whole number", "float": "a number", "bool": "true or false"}[field.item_type]
            title, cause = f"{key} takes {kind}, not {value[:30]!r}", "The argument parser stops the job at start-up."
            severity: Severity = "error" if release.program.is_complete else "warning"
            yield Finding("key-type", severity, "config", title, cause, (key,), origin.file, origin.line, fixes=fixes)


def _script_keywords(layout: Trl, command: TrlCommand) -> Iterator[Finding]:
    release, script = layout.release, command.script
    if script and script.config.call and release.program.makes_stock_config:
        for keyword in script.config.call.keywords:
            if keyword.arg and keyword.arg not in release.fields:
                yield from _unknown(release, keyword.arg, layout.config, refused=True, keyword=True)


def _required(layout: Trl, command: TrlCommand) -> Iterator[Finding]:
    release = layout.release
    hidden = any(word.unknowns for word in layout.job.launch.words) or (command.recipe and not command.recipe.readable)
    if _certain(release) and not hidden and release.launcher != "yaml":
        for key, field in release.program.arguments.items():
            if field.note == "required" and key not in layout.config.origins:
                yield Finding(
                    "key-required", "error", "config", f"{key} is required", "The parser stops without it.", (key,)
                )


def _without_effect(layout: Trl, command: TrlCommand) -> Iterator[Finding]:
    release, config = layout.release, layout.config

    def ignored(key: str, cause: str, severity: Severity = "warning") -> Finding:
        origin = config.origins.get(key, Origin(None, None))
        return Finding(
            "key-without-effect", severity, "config", f"{key} has no effect", cause, (key,), origin.file, origin.line
        )

    for key in config.origins:
        if (
            key in release.fields
            and not layout.uses(key)
            and key not in KEYS.renamed
            and key.startswith(("vllm", "max_"))
        ):
            yield ignored(key, f"{release.label} still takes it, but no longer uses it.")
    dtype = next((key for key in (layout.dtype_key, "torch_dtype") if key in config.origins), None)
    if dtype and layout.script.dtype is None and release.program.is_stock:
        yield ignored(dtype, f"The script of {release.label} doesn't pass it on when it loads the model.")
    fixed = (
        {key: setting.value for key, setting in command.script.config.settings.items()}
        if command.script
        else release.forced
    )
    asked = {
        **(command.recipe.data if command.recipe else {}),
        **layout.config.layer(FlagsOverFile).line.given().values,
    }
    for key, value in fixed.items():
        if (
            key in asked
            and isinstance(value, str | int | float)
            and value != asked[key]
            and config.values.get(key) == value
        ):
            finding = ignored(key, f"You ask for {asked[key]}, but the script sets it to {value} itself.")
            yield replace(finding, id="key-overridden")
