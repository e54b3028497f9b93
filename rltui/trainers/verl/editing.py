"""Sets a key where it wins: in its override, else in the user's own YAML, else in a new override."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rltui.launchfile import yamlfile
from rltui.trainers.hydra_style import set_override, unset_override
from rltui.trainers.verl.config_files import Composer
from rltui.trainers.verl.refusals import refusals
from rltui.trainers.verl.release import as_verl

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.trainer import Release


def edit(launch: Launch, release: Release, key: str, value: object) -> Launch:
    release = as_verl(release)
    composer = Composer.of(launch, release)
    composed, overrides = composer.over(release.codebase)
    is_overridden = any(f"{key}.".startswith(f"{each.key}.") for each in composer.overrides)
    if launch.kind == "yaml" or (key in composed.written_at and not is_overridden):
        file, name = composed.written_at.get(key, (launch.path, key))
        return launch.with_text(file, yamlfile.set_key(launch.files[file], name, value))
    is_repeated = any(each.key == key and each.value == value for each in overrides)
    for refusal in refusals(composed.values, overrides) if is_repeated else ():
        # Setting a refused key to the value that it has is how a fix asks for its prefix to be mended.
        if refusal.kind != "other" and refusal.key == key == refusal.override.key and refusal.override.value == value:
            launch = unset_override(launch, key)
    is_new = key not in composed.values and key not in composed.groups and not (composed.missing and is_overridden)
    return set_override(launch, key, value, "+" if is_new else "")


def unset(launch: Launch, release: Release, key: str) -> Launch:
    release = as_verl(release)
    composed, overrides = Composer.of(launch, release).over(release.codebase)
    if key in composed.written_at and not any(each.key == key for each in overrides):
        file, name = composed.written_at[key]
        return launch.with_text(file, yamlfile.unset_key(launch.files[file], name))
    return unset_override(launch, key)
