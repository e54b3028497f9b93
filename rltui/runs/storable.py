"""Values as JSON can hold them."""

from __future__ import annotations

from collections.abc import Mapping

from rltui.trainers.config import Unknown


def storable(value: object) -> object:
    if isinstance(value, Mapping):
        return {str(key): storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item) for item in value]
    if isinstance(value, Unknown):
        return value.text
    return value if value is None or isinstance(value, bool | int | float) else str(value)
