"""Where prime-rl's settings come from: its models, files, files for one section, flags, and then its validators."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from rltui.trainers.config import Config, Unknown
from rltui.trainers.kit.layer import Defaults, Layer
from rltui.trainers.kit.layers.toml_file import TomlFile
from rltui.trainers.kit.layers.yaml_file import ConfigFile, YamlFile
from rltui.trainers.prime_rl.arguments import Flags, arguments
from rltui.trainers.prime_rl.keys import BATCH, SHARED, TOKEN_BATCH, USUAL_BATCH
from rltui.trainers.prime_rl.schema import NONE, Schema, sections_of

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch


class Declaring(Protocol):
    @property
    def schema(self) -> Schema: ...
    @property
    def spelling(self) -> Mapping[str, str]: ...


@dataclass(frozen=True, kw_only=True)
class SettingsFile(YamlFile):
    schema: Schema
    prefix: str

    def over(self, below: Config) -> Config:
        if not self.file.readable:  # It may set any key.
            unread = Unknown(f"whatever {self.file.name} says")
            return Config({**below.values, **{key: unread for key in below.values if key.startswith(self.prefix)}})
        return super().over(below)

    def written(self) -> Mapping[str, object]:
        named = {self.schema.name_of(self.prefix + place): value for place, value in self.file.leaves.items()}
        return {key: self.schema.converted(key, value) for key, value in named.items()}

    def place_of(self, key: str) -> str | None:
        if not key.startswith(self.prefix):
            return None
        if (own := key[len(self.prefix) :]) in self.file.leaves:
            return own
        return next((place for place in self.file.leaves if self.schema.name_of(self.prefix + place) == key), own)

    def change(self, key: str, value: object) -> Launch | None:
        return super().change(key, NONE if value is None else value)

    def add(self, key: str, value: object) -> Launch | None:
        return super().add(key, NONE if value is None else value)


@dataclass(frozen=True)
class Validated(Layer):
    """Any key in a section switches it on, and a top-level key fills in those of the processes."""

    release: Declaring

    def over(self, below: Config) -> Config:
        values, written = dict(below.values), dict(below.origins)
        schema, spelling = self.release.schema, self.release.spelling
        for key in below.origins:  # In the order written, so that a later `"None"` switches a section off again.
            values[key] = below.values[key]
            values.update((section, {}) for section in sections_of(key) if section in schema.switches)
            if values[key] == {} and "section" in schema.kinds(key) and key not in schema.switches:
                del values[key], written[key]
        if values.get("ckpt") == {}:
            values.update((key, {}) for key in ("trainer.ckpt", "orchestrator.ckpt") if key not in written)
        off: set[str] = set()
        for section, keys in schema.switches.items():
            if values[section] is None:
                off.update(keys)
                values.update(dict.fromkeys(keys))
        for shared, names in SHARED.items():
            if shared in written and values[shared] is not None:
                own = (spelling[name] for name in names if name in spelling)
                values.update((key, values[shared]) for key in own if key not in written and key not in off)
        if BATCH in values and values[BATCH] is None and values.get(TOKEN_BATCH) is None:
            values[BATCH] = USUAL_BATCH
        return Config(values, written)


def config_files(launch: Launch) -> list[tuple[str, ConfigFile]]:
    """Weakest first, each with what comes before its keys. A section takes only its last file."""
    if launch.kind == "toml":
        return [("", TomlFile.opened(launch))]
    named = [each for each in arguments(launch) if each.file]
    chosen = [each for each in named if not each.key] + list({each.key: each for each in named if each.key}.values())
    found = []
    for each in chosen:
        kind = ConfigFile if (each.file or "").endswith((".yaml", ".yml", ".json")) else TomlFile
        if file := kind.named(launch, each.file):
            found.append((f"{each.key}." * bool(each.key), file))
    return found


def layers(launch: Launch, release: Declaring) -> list[Layer]:
    files, schema = config_files(launch), release.schema
    # New keys go in the last whole file, since earlier ones are usually shared. After an unread one, they'd lose.
    last = max((at for at, (prefix, _) in enumerate(files) if not prefix), default=None)
    all_read = all(file.readable for _, file in files)
    written = (
        SettingsFile(launch, file, all_read and (bool(prefix) or at == last), schema=schema, prefix=prefix)
        for at, (prefix, file) in enumerate(files)
    )
    return [Defaults(schema.defaults), *written, Flags(launch, schema), Validated(release)]


def written_keys(launch: Launch) -> list[str]:
    in_files = [prefix + place for prefix, file in config_files(launch) for place in file.leaves]
    return in_files + [each.key.removeprefix("no_") for each in arguments(launch) if each.key]


def attach_files(launch: Launch) -> Launch:
    for each in list(arguments(launch)):
        launch = launch.attach(each.file) if each.file else launch
    return launch
