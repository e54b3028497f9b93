"""Where a ColossalChat launch writes its settings: the script's flags and the launcher's options."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rltui.launchfile.launchers import invocation
from rltui.trainers.config import Config, Unknown
from rltui.trainers.kit.layer import Defaults, Layer, laid_over
from rltui.trainers.kit.layers.flags import CommandFlags
from rltui.trainers.kit.layers.launcher import LauncherOptions

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.colossalchat.releases import ColossalRelease

_OPTIONS = {"torchrun": ("nproc_per_node", "nnodes"), "colossalai": ("nproc_per_node", "num_nodes", "hostfile")}


def layers(launch: Launch, release: ColossalRelease) -> list[Layer]:
    call = invocation(launch.words)
    start = call.arguments_start if call else len(launch.words)
    flags = [Defaults(release.flags.defaults), CommandFlags(launch, start, release.flags)]
    if call is None or call.launcher not in _OPTIONS:
        return flags
    keys, kind = _OPTIONS[call.launcher], _ColossalOptions if call.launcher == "colossalai" else LauncherOptions
    return [*flags, Defaults(dict.fromkeys(keys[:2], 1)), kind(launch, call, keys)]


def with_hostfile(launch: Launch) -> Launch:
    call = invocation(launch.words)
    option = call.options.get("hostfile") if call else None
    return launch.attach(option.value) if option and option.value else launch


class _ColossalOptions(LauncherOptions):
    def over(self, below: Config) -> Config:
        given, options = super().over(Config({})), self.call.options
        named = next((options[name].value for name in ("host", "H", "include") if name in options), None)
        nodes = _nodes(self.launch, given, named, excludes="exclude" in options)
        return laid_over(below, Config({**given.values, "num_nodes": nodes}, given.origins))


def _nodes(launch: Launch, given: Config, named: str | None, excludes: bool) -> object:
    """`--num_nodes` only trims the hosts of a hostfile."""
    hostfile, limit = given.values.get("hostfile"), given.values.get("num_nodes")
    if hostfile is None or named:
        return len((named or "").split(","))
    text = launch.files.get(launch.resolve(hostfile)) if isinstance(hostfile, str) else None
    if text is None or excludes or isinstance(limit, Unknown):
        return limit or Unknown("the hosts in the hostfile")
    hosts = sum(bool(line.strip()) for line in text.splitlines())
    return min(hosts, limit) if isinstance(limit, int) and limit > 0 else hosts
