"""Reads each trainer family's dialect from the `metrics.yaml` in its folder."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rltui.diagnosis.recognition import Dialect
from rltui.diagnosis.yaml_lines import load_yaml
from rltui.logs.patterns import Pattern
from rltui.logs.prefilter import Trigger
from rltui.logs.steps import LineFormat


@cache
def all_dialects() -> tuple[Dialect, ...]:
    # The folders are found without importing the trainers, which reading a log has no other need of.
    specs = (find_spec(module) for module in sorted({point.module for point in entry_points(group="rltui.trainers")}))
    folders = (Path(folder) for spec in specs if spec for folder in spec.submodule_search_locations or ())
    return tuple(_read(folder) for folder in folders if (folder / "metrics.yaml").is_file())


def _read(folder: Path) -> Dialect:
    data = load_yaml((folder / "metrics.yaml").read_bytes())
    formats = [_line_format(entry) for entry in data["lines"]]
    return Dialect(
        str(folder),
        dict(data["trainers"]),
        data["launch"],
        formats,
        dict(data["series"]),
        data.get("phases", ()),
        data.get("program"),
    )


def _line_format(entry: Mapping[str, Any]) -> LineFormat:
    literals = entry.get("literal") or Pattern(entry["pattern"]).literals
    narrowed = entry["trigger"].encode() if "trigger" in entry else None
    return LineFormat(
        entry["kind"],
        tuple(Trigger(text.encode(), narrowed) for text in ([literals] if isinstance(literals, str) else literals)),
        re.compile(entry["pattern"]),
        **{option: entry[option] for option in ("pairs", "name", "recognizes") if option in entry},
    )
