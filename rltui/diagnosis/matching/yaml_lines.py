"""YAML whose mappings remember their line, for errors that point into a user's file."""

from __future__ import annotations

from functools import cache
from typing import Any


class NumberedMapping(dict[Any, Any]):
    line = 1


def load_yaml(data: bytes) -> Any:
    """Raises yaml.YAMLError."""
    import yaml

    return yaml.load(data, _loader())


@cache
def _loader() -> Any:
    import yaml

    def located(loader: yaml.SafeLoader, node: yaml.MappingNode) -> NumberedMapping:
        mapping = NumberedMapping(loader.construct_mapping(node, deep=True))
        mapping.line = node.start_mark.line + 1
        return mapping

    loader: Any = type("Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
    loader.add_constructor("tag:yaml.org,2002:map", located)
    return loader
