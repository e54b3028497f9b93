"""OmegaConf's merge into dataclasses, which converts each value to its field's type and refuses other keys.

Merging a whole config takes 20 ms. So OmegaConf merges one field at a time, and an edit repeats only the changed one.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, make_dataclass
from functools import cache, cached_property, lru_cache, reduce
from typing import TYPE_CHECKING, Any, NamedTuple

from rltui.findings import Finding
from rltui.launchfile.yaml.yamlfile import flatten, keys_inside
from rltui.trainers.config import Config, Origin, Unknown
from rltui.trainers.kit.layers.yaml_file import ConfigFile, YamlFile

if TYPE_CHECKING:
    from rltui.trainers.kit.schemas.dataclasses import Field

MISSING = "???"
"""Merged in, it leaves what is there."""
_TYPES: dict[str, Any] = {"bool": bool, "int": int, "float": float, "str": str, "dict": dict[Any, Any]}
_as_json = json.JSONEncoder(default=str, skipkeys=True).encode


class Merged(NamedTuple):
    values: dict[str, object]
    """The leaves that were written. One that is unknown or refused is there as written."""
    replaced: list[str]
    """The leaves below that these take the place of."""
    refusals: dict[str, str]


@dataclass(frozen=True, eq=False)
class Schema:
    fields: Mapping[str, Field]
    """By dotted key, as `Classes.nested_fields` gives them."""

    @cached_property
    def defaults(self) -> dict[str, object]:
        return flatten({key: declared.default for key, declared in self.fields.items()})

    @cached_property
    def sections(self) -> frozenset[str]:
        return frozenset(key[:at] for key in self.fields for at, letter in enumerate(key) if letter == ".")

    def takes(self, key: str) -> bool:
        """Whether the key is a field or a section, or lies inside a field."""
        if key in self.fields or key in self.sections:
            return True
        while (key := key.rpartition(".")[0]) and key not in self.sections:
            if key in self.fields:
                return True
        return False

    def merge(self, below: Mapping[str, object], tree: Mapping[str, object]) -> Merged:
        merged = Merged({}, [], {})
        self._merge(below, tree, "", merged)
        return merged

    def _merge(self, below: Mapping[str, object], tree: Mapping[str, object], prefix: str, into: Merged) -> None:
        for name, value in tree.items():
            key = f"{prefix}{name}"
            if value == MISSING and self.takes(key):
                continue
            if "." in str(name) and self.takes(key):
                into.refusals[key] = "A file's keys must be nested, since OmegaConf takes the dots as part of the name"
            elif key in self.fields:
                self._merge_field(below, key, value, into)
            elif key not in self.sections:
                into.values.update(flatten({key: value}))
            elif isinstance(value, dict):
                self._merge(below, value, f"{key}.", into)
            elif isinstance(value, Unknown) or "${" in str(value):
                unknown = value if isinstance(value, Unknown) else Unknown(str(value))
                into.values.update(dict.fromkeys(keys_inside(self.defaults, key), unknown))
            else:
                into.refusals[key] = f"It is a section of keys, and can't be {_as_json(value)[:40]}"

    def _merge_field(self, below: Mapping[str, object], key: str, value: object, into: Merged) -> None:
        kind, written = self.fields[key].type, flatten({key: value})
        if any(isinstance(leaf, Unknown) for leaf in written.values()):
            into.values.update(written)
            return
        inside = keys_inside(below, key) if kind.startswith(("dict", "other")) else []
        held = {each[len(key) + 1 :]: below[each] for each in inside if not isinstance(below[each], Unknown)}
        result, refusal = _merged_field(kind, _as_json(held) if held else None, _as_json(value))
        if refusal:
            into.refusals[key] = refusal
            into.values[key] = value
        else:
            leaves = flatten({key: result})
            into.values.update({each: leaves[each] for each in written if each in leaves})
            into.replaced.extend(each for each in (key, *inside) if each not in leaves)


def nested(key: str, value: object) -> dict[str, object]:
    *sections, name = key.split(".")
    return reduce(lambda inner, section: {section: inner}, reversed(sections), {name: value})


def laid_with_origins(below: Config, merged: Merged, origins: Mapping[str, Origin]) -> Config:
    values = {**below.values, **merged.values}
    for key in merged.replaced:
        values.pop(key, None)
    return Config(values, {**below.origins, **origins})


def refusal_finding(key: str, refusal: str, origin: Origin) -> Finding:
    title = f"OmegaConf refuses the value of {key.rpartition('.')[2]}"
    return Finding("wrong-type", "error", "config", title, f"{refusal.rstrip('.')}.", (key,), origin.file, origin.line)


@dataclass(frozen=True)
class StructuredFile(YamlFile):
    """`OmegaConf.merge(config, OmegaConf.load(file))`."""

    schema: Schema = field(kw_only=True)

    def over(self, below: Config) -> Config:
        is_over_defaults = below.values == self.schema.defaults
        merged, origins = (
            _over_defaults(self.schema, self.file) if is_over_defaults else _over(self.schema, self.file, below.values)
        )
        return laid_with_origins(below, merged, origins)

    def findings(self) -> Iterator[Finding]:
        for key, refusal in _over_defaults(self.schema, self.file)[0].refusals.items():
            yield refusal_finding(key, refusal, self.file.origin(key))


def _over(schema: Schema, file: ConfigFile, below: Mapping[str, object]) -> tuple[Merged, dict[str, Origin]]:
    merged = schema.merge(below, file.data)
    return merged, {key: file.origin(key) for key in merged.values}


@lru_cache(maxsize=8)
def _over_defaults(schema: Schema, file: ConfigFile) -> tuple[Merged, dict[str, Origin]]:
    """Cached, as most edits leave the file as it was."""
    return _over(schema, file, schema.defaults)


@lru_cache(maxsize=2048)
def _merged_field(kind: str, held: str | None, written: str) -> tuple[object, str | None]:
    """The field's new value, or why it is refused. Values are passed as JSON, so that they can be cached."""
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    try:
        config = OmegaConf.structured(_one_field(kind))
        for key, value in json.loads(held or "{}").items():
            config.merge_with(nested(f"value.{key}", value))
        config.merge_with({"value": json.loads(written)})
    except (OmegaConfBaseException, TypeError, RecursionError) as error:
        return None, str(error).partition("\n")[0][:200]
    plain: Any = OmegaConf.to_container(config)
    return plain["value"], None


@cache
def _one_field(kind: str) -> type:
    bare = kind.rstrip("?")
    item = _TYPES.get(bare.strip("[]"), Any)
    annotation: Any = list[item] if bare.startswith("[") else item  # type: ignore[valid-type]
    is_optional = kind.endswith("?") and annotation is not Any
    return make_dataclass("Setting", [("value", annotation | None if is_optional else annotation)])
