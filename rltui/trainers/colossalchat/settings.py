"""The script's flags and the launcher's options, as one set of settings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rltui.findings import Finding, Severity
from rltui.launchfile.launchers import invocation
from rltui.trainers.colossalchat.releases import TABLE, ColossalRelease, release_of
from rltui.trainers.config import Config, Unknown
from rltui.trainers.flag_style import FlagLine, parse_flags
from rltui.trainers.kit.layers.flag_findings import flag_findings, missing_flags
from rltui.trainers.kit.layers.launcher import given_options, with_option
from rltui.trainers.memo import by_identity
from rltui.trainers.source import load_table, name_releases
from rltui.trainers.spelling import unknown_key

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.trainer import Job

_OPTIONS = {"torchrun": ("nproc_per_node", "nnodes"), "colossalai": ("nproc_per_node", "num_nodes", "hostfile")}
_RENAMED = {"prompt_path": "prompt_dataset", "max_epochs": "num_update_steps", "update_timesteps": "num_collect_steps"}
_OTHER_NAME = {**_RENAMED, **{new: old for old, new in _RENAMED.items()}}


@by_identity
def _line(launch: Launch, release: ColossalRelease) -> FlagLine:
    call = invocation(launch.words)
    return parse_flags(launch, call.arguments_start if call else len(launch.words), release.flags)


def with_hostfile(launch: Launch) -> Launch:
    call = invocation(launch.words)
    option = call.options.get("hostfile") if call else None
    return launch.attach(option.value) if option and option.value else launch


def configure(launch: Launch, release: ColossalRelease) -> Config:
    config, call = _line(launch, release).config(), invocation(launch.words)
    if call is None or call.launcher not in _OPTIONS:
        return config
    given = given_options(launch, call, _OPTIONS[call.launcher])
    per_node, nodes = _OPTIONS[call.launcher][:2]
    values = {**config.values, per_node: 1, nodes: 1, **given.values}
    if call.launcher == "colossalai":
        named = next((call.options[name].value for name in ("host", "H", "include") if name in call.options), None)
        values[nodes] = _colossal_nodes(launch, given, named, excludes="exclude" in call.options)
    return Config(values, {**config.origins, **given.origins})


def _colossal_nodes(launch: Launch, given: Config, named: str | None, excludes: bool) -> object:
    """`--num_nodes` only trims the hosts of a hostfile."""
    hostfile, limit = given.values.get("hostfile"), given.values.get("num_nodes")
    if hostfile is None or named:
        return len((named or "").split(","))
    text = launch.files.get(launch.resolve(hostfile)) if isinstance(hostfile, str) else None
    if text is None or excludes or isinstance(limit, Unknown):
        return limit or Unknown("the hosts in the hostfile")
    hosts = sum(bool(line.strip()) for line in text.splitlines())
    return min(hosts, limit) if isinstance(limit, int) and limit > 0 else hosts


def edit(launch: Launch, release: ColossalRelease, key: str, value: object) -> Launch:
    call = invocation(launch.words)
    if call and key in _OPTIONS.get(call.launcher, ()):
        return with_hostfile(with_option(launch, call, key, value))
    return _line(launch, release).with_value(key, value)


def check_keys(job: Job) -> Iterator[Finding]:
    release, table = release_of(job), load_table(TABLE)
    line = _line(job.launch, release)
    severity: Severity = "warning" if release.source == "inferred" else "error"
    yield from flag_findings(line, severity)
    yield from missing_flags(line, severity)
    for use in line.unrecognized:
        if not job.launch.words[use.index].unknowns:
            elsewhere = table.releases_with(f"{release.script}:{use.key}")
            other = _OTHER_NAME.get(use.key)
            yield unknown_key(
                use.key,
                job.config,
                release.flags.by_key,
                trainer="This script" if release.flags_read else f"ColossalChat {release.version}",
                severity=severity,
                renamed_to=other if other in release.flags.by_key else None,
                note=f"ColossalChat {name_releases(elsewhere, table.releases)} has it." if elsewhere else "",
            )
