"""How the settings are written: missing files, values of the wrong type, and keys that EasyR1 doesn't have."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rltui.findings import Finding
from rltui.trainers.easyr1.keys import CONFIG, KEYS, PROMPT_FORMAT
from rltui.trainers.easyr1.layers import is_stock
from rltui.trainers.easyr1.layout import EasyR1
from rltui.trainers.easyr1.releases import RELEASES
from rltui.trainers.kit.layers.dotlist import DotList
from rltui.trainers.kit.layers.structured import StructuredFile
from rltui.trainers.spelling import unknown_key


def check_keys(layout: EasyR1) -> Iterator[Finding]:
    yield from _missing_files(layout)
    for layer in layout.config.layers:
        if isinstance(layer, StructuredFile | DotList):
            yield from layer.findings()
    yield from (_unknown(layout, key) for key in layout.config.origins if not layout.release.schema.takes(key))


def _missing_files(layout: EasyR1) -> Iterator[Finding]:
    launch, file = layout.job.launch, layout.file
    for finding in file.findings(launch, CONFIG) if file else ():
        if file and is_stock(file) and file.path is None:
            cause = f"It isn't in {launch.cwd}, so that of EasyR1 {layout.release.nearest} stands in."
            finding = replace(finding, severity="info", cause=cause)
        yield finding
    template = layout.config.values.get(PROMPT_FORMAT)
    is_in_place = file and file.readable and launch.words
    if is_in_place and isinstance(template, str) and template and launch.resolve(template) not in launch.files:
        cause = "EasyR1 goes on without it, so the prompts would lack its instructions."
        yield Finding("easyr1-format-missing", "warning", "data", f"Can't find {template}", cause, (PROMPT_FORMAT,))


def _unknown(layout: EasyR1, key: str) -> Finding:
    release, known = layout.release, layout.release.schema.fields
    having, bare = RELEASES.table.releases_with(f"key:{key}"), key.lstrip("+-~")
    is_guess = release.source == "inferred" or release.outgrown is not None
    notes = (
        "EasyR1 takes plain key=value arguments." * (bare != key),
        f"{RELEASES.name(having)} has it." if having else "",
        "OmegaConf refuses it, unless your fork declares it." if is_guess else "OmegaConf refuses it.",
    )
    return unknown_key(
        key,
        layout.config,
        known,
        trainer=RELEASES.label(release),
        severity="warning" if is_guess and bare == key else "error",
        renamed_to=bare if bare in known else KEYS.other_name(key, known),
        removed=RELEASES.was_removed(having, release),
        note=" ".join(filter(None, notes)),
        sources=("verl/trainer/config.py PPOConfig",),
    )
