"""What an edit changed besides its own keys, and what it left, as sentences and as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from rltui.planning.values import format_value
from rltui.report.masking import mask_setting

if TYPE_CHECKING:
    from rltui.planning.consequences import Consequences, Moved


def edit_lines(found: Consequences, choice: str = "--shared") -> Iterator[str]:
    """With every key in full. `choice` is the option or key that changes a shared variable itself."""
    if found.computed:
        yield "Also changed, since they follow from an edited value:"
        yield from (f"  {text}" for text in changes(found.computed))
    if found.spared:
        yield f"{left_alone(found)} {choice} changes {_it(found)} too" + (", and so:" if found.sharing else ".")
        yield from (f"  {text}" for text in changes(found.sharing))


def edit_sentences(found: Consequences, names: Mapping[str, str], most: int) -> Iterator[str]:
    """For a line or two of the screen. `names` shortens keys, and `d` lists those past `most`."""

    def listed(moved: Mapping[str, Moved]) -> str:
        more = f" and {len(moved) - most} more (d lists them)" if len(moved) > most else ""
        return ", ".join(islice(changes(moved, names), most)) + more

    if found.spared:
        too = f": {listed(found.sharing)}" if found.sharing else ""
        yield f"{left_alone(found)} w changes {_it(found)} too{too}."
    if found.computed:
        yield f"Also changed: {listed(found.computed)}."


def edit_json(found: Consequences) -> dict[str, Any]:
    shared = {"left": found.spared, "would_change": _as_json(found.sharing)} if found.spared else None
    return {"computed": _as_json(found.computed), "shared": shared}


def left_alone(found: Consequences) -> str:
    names = " and ".join(found.spared)
    return f"Left {names} alone, since other settings use {_it(found)}."


def changes(moved: Mapping[str, Moved], names: Mapping[str, str] | None = None) -> Iterator[str]:
    for key, values in moved.items():
        before, after = (shown(key, value) for value in values)
        yield f"{(names or {}).get(key, key)} {before} → {after}"


def shown(key: str, value: object) -> str:
    return format_value(_masked(key, value))


def _masked(key: str, value: object) -> object:
    return mask_setting(key.removeprefix("$"), value)


def _it(found: Consequences) -> str:
    return "them" if found.spared[1:] else "it"


def _as_json(moved: Mapping[str, Moved]) -> dict[str, Any]:
    return {key: {"before": _masked(key, old), "after": _masked(key, new)} for key, (old, new) in moved.items()}
