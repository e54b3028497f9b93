"""How the settings are written: missing files, stray words, values of the wrong type, and unknown keys."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.findings import Finding, Severity
from rltui.trainers.prime_rl.arguments import arguments
from rltui.trainers.prime_rl.keys import KEYS
from rltui.trainers.prime_rl.layers import SettingsFile
from rltui.trainers.prime_rl.layout import PrimeRl
from rltui.trainers.prime_rl.releases import RELEASES
from rltui.trainers.prime_rl.schema import sections_of
from rltui.trainers.spelling import unknown_key

_SOURCES = ("prime_rl/configs/rl.py RLConfig",)


def check_keys(job: PrimeRl) -> Iterator[Finding]:
    schema, launch = job.release.schema, job.job.launch
    for layer in job.config.layers:
        if isinstance(layer, SettingsFile):
            yield from layer.file.findings(launch, layer.prefix[:-1] or "@")
    yield from _strays(job)
    for key, origin in job.config.origins.items():
        value = job.config.values.get(key)
        is_off = any(job.config.values.get(section, {}) is None for section in sections_of(key))
        if not schema.takes(key):
            yield _unknown(job, key)
        elif not is_off and (wanted := schema.complaint(key, value)):
            title, cause = f"{key} can't be {value!r:.40}", f"It must be {wanted}."
            where = origin.file, origin.line
            yield Finding("wrong-type", _severity(job), "config", title, cause, (key,), *where, sources=_SOURCES)


def _severity(job: PrimeRl) -> Severity:
    return "warning" if job.release.source == "inferred" or job.release.outgrown else "error"


def _strays(job: PrimeRl) -> Iterator[Finding]:
    for each in arguments(job.job.launch):
        word = job.job.launch.words[each.words[0]]
        if not (each.key or each.file or word.unknowns or word.text.startswith("-")):
            cause = "A file follows `@` and a space, and a setting is written `--dotted.key value`."
            title = f"rl doesn't take {word.text:.40}"
            yield Finding("prime-rl-stray", _severity(job), "config", title, cause, file=word.file, line=word.line)


def _unknown(job: PrimeRl, key: str) -> Finding:
    release, having = job.release, RELEASES.table.releases_with(f"key:{key}")
    refusal = "pydantic refuses it." if _severity(job) == "error" else "pydantic refuses it, unless your code has it."
    return unknown_key(
        key,
        job.config,
        release.schema.defaults,
        trainer=RELEASES.label(release),
        severity=_severity(job),
        renamed_to=KEYS.other_name(key, release.schema.defaults),
        removed=RELEASES.was_removed(having, release),
        note=f"{RELEASES.name(having)} has it. {refusal}" if having else refusal,
        sources=_SOURCES,
    )
