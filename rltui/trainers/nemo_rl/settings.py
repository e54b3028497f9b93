"""A NeMo-RL launch's effective settings, and edits to them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from rltui.findings import InputError
from rltui.launchfile import yamlfile
from rltui.launchfile.launch import Launch
from rltui.trainers.config import Config, Origin
from rltui.trainers.hydra_style import apply_overrides, read_overrides, set_override, unset_override
from rltui.trainers.interpolation import Resolvers, interpolate
from rltui.trainers.memo import by_identity
from rltui.trainers.nemo_rl.composition import Composition, attach_configs, compose, is_stock
from rltui.trainers.nemo_rl.datasets import prompt_files
from rltui.trainers.nemo_rl.releases import TABLE, NemoRelease, bundled
from rltui.trainers.rulebook import TriedConfig
from rltui.trainers.source import load_table
from rltui.trainers.trainer import Release


def _product(left: Any, right: Any) -> object:
    if not isinstance(left, int | float) or not isinstance(right, int | float) or abs(left) > 2**64:
        raise TypeError(left, right)
    return left * right


RESOLVERS: Resolvers = {"mul": _product, "div": lambda left, right: left / right, "max": max}


@dataclass(frozen=True)
class NemoConfig(TriedConfig):
    """Keeps its interpolations, so that a tried value carries to the keys that follow it."""

    formulas: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)

    def with_values(self, changes: Mapping[str, object]) -> Config:
        formulas = {key: text for key, text in self.formulas.items() if key not in changes} | _formulas(changes)
        stale = _formulas(changes)
        moved = list(changes)
        for key in moved:
            reference = f"{key.rpartition('.')[2]}}}"
            following = {name: text for name, text in formulas.items() if reference in text and name not in stale}
            stale |= following
            moved += following
        tried = super().with_values(changes)
        values = interpolate({**tried.values, **stale}, self.environment, RESOLVERS) if stale else tried.values
        return replace(self, values=values, origins=tried.origins, formulas=formulas, is_trial=True)


def _formulas(values: Mapping[str, object]) -> dict[str, str]:
    return {key: value for key, value in values.items() if isinstance(value, str) and "${" in value}


def attach_files(launch: Launch) -> Launch:
    launch = attach_configs(launch)
    for places in prompt_files(launch, configure(launch, bundled(load_table(TABLE).releases[-1]))):
        for path in places:
            launch = launch if path in launch.files else launch.attach(path)
            if path in launch.files:
                break
    return launch


@by_identity
def configure(launch: Launch, release: Release) -> NemoConfig:
    assert isinstance(release, NemoRelease)
    written = compose(launch, release)
    own = {path for path in set(written.files.values()) if not _left_alone(path, launch, release)}
    origins = {
        key: Origin(path, yamlfile.line_of(launch.files[path], key))
        for key, path in written.files.items()
        if path in own and key in written.values
    }
    config = apply_overrides(Config(written.values, origins), read_overrides(launch))
    environment = launch.known_exports
    values = interpolate(config.values, environment, RESOLVERS)
    return NemoConfig(values, config.origins, _formulas(config.values), environment)


def _left_alone(path: str, launch: Launch, release: NemoRelease) -> bool:
    return path != launch.path and is_stock(path, release)


def _own_config(written: Composition, launch: Launch, release: NemoRelease) -> str | None:
    """The file that edits go to. A pasted command or a log is only ever added to."""
    top = written.top
    if top is None or top not in launch.files or launch.kind not in ("script", "yaml"):
        return None
    return None if _left_alone(top, launch, release) else top


def edit(launch: Launch, release: Release, key: str, value: object) -> Launch:
    """An inherited value is overridden in the user's own file, so that a parent stays as its other children expect."""
    assert isinstance(release, NemoRelease)
    written = compose(launch, release)
    overridden = any(f"{key}.".startswith(f"{each.key}.") for each in read_overrides(launch))
    if not overridden and (path := _own_config(written, launch, release)):
        return launch.with_text(path, yamlfile.set_key(launch.files[path], key, value))
    if "strict-overrides" not in release.traits:
        prefix = ""
    elif any(gap.kind in ("missing", "unreadable") for gap in written.gaps) or written.top is None:
        prefix = "++"
    else:
        prefix = "" if has_key(written.values, key) else "+"
    return set_override(launch, key, value, prefix)


def unset(launch: Launch, release: Release, key: str) -> Launch:
    assert isinstance(release, NemoRelease)
    if any(override.key == key for override in read_overrides(launch)):
        return unset_override(launch, key)
    if (path := compose(launch, release).files.get(key)) is None:
        return launch
    if _left_alone(path, launch, release):
        raise InputError(f"{key} comes from NeMo-RL's own {path.rpartition('/')[2]}. Give it another value instead.")
    return launch.with_text(path, yamlfile.unset_key(launch.files[path], key))


def has_key(values: Mapping[str, object], key: str) -> bool:
    """As a leaf, a section, or something inside a list."""
    if key in values or yamlfile.keys_inside(values, key):
        return True
    return any(isinstance(value, list) and key.startswith(f"{name}.") for name, value in values.items())
