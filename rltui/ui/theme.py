"""Themes: YAML files in the bundled `themes/` folder and the user's own."""

from __future__ import annotations

import json
from itertools import cycle
from pathlib import Path

from textual.color import Color, ColorParseError
from textual.theme import Theme

from rltui.bundled import bundled_folder
from rltui.findings import InputError
from rltui.launchfile.yaml import yamlfile
from rltui.store.folders import config_folder
from rltui.ui.text import SERIES

DEFAULT = "dark"
SIXTEEN_COLOURS = "terminal"
VERSION = 1
MAX_BYTES = 64 * 1024
COLORS = ("background", "bar", "selection", "border", "muted", "text", "accent", "good", "warning", "error")


def theme_files() -> dict[str, Path]:
    """A user's theme replaces a bundled one of the same name."""
    folders = (bundled_folder("themes"), config_folder() / "themes")
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.yaml"))}


def _color(path: Path, name: str, value: object) -> str:
    try:
        Color.parse(value if isinstance(value, str) else "")
    except (ColorParseError, ValueError):
        raise InputError(f'{path.name}: {name} is no colour. Write it in quotes, like "#7fb0ff".') from None
    return str(value)


def load_theme(path: Path) -> Theme:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Can't read the theme {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path.name} is over {MAX_BYTES // 1024} KiB, which no theme needs.")
    document = yamlfile.load(data.decode(json.detect_encoding(data), errors="replace"), path.name)
    if not isinstance(document, dict) or document.get("version") != VERSION:
        raise InputError(f"{path.name} is no theme that this rltui reads. Start it with `version: {VERSION}`.")
    given, series = document.get("colors"), document.get("series")
    if not isinstance(given, dict) or not isinstance(series, list) or not series:
        raise InputError(f"{path.name} needs `colors` and a list of `series`. Copy a bundled theme to start from.")
    return _textual_theme(
        path.stem,
        {name: _color(path, f"colors.{name}", given.get(name)) for name in COLORS},
        [_color(path, "an entry of series", value) for value in series],
        dark=bool(document.get("dark", True)),
    )


def _textual_theme(name: str, colors: dict[str, str], series: list[str], *, dark: bool) -> Theme:
    # With the terminal's own colours nothing is known about contrast, so attributes stand in for shades.
    native = colors["background"].startswith("ansi_")
    variables = {
        "faint": "dim" if native else colors["muted"],
        "track": "dim" if native else colors["border"],
        "cursor": "bold underline" if native else f"bold on {colors['selection']}",
        "muted": colors["muted"],
        "edge": colors["border"],
        "bar": colors["bar"],
        "border": colors["accent"],
        "scrollbar": colors["accent" if native else "border"],
        "scrollbar-background": colors["background"],
        "input-selection-background": "ansi_blue" if native else colors["selection"],
        "ansi-background": "ansi_black",
        "ansi-foreground": "ansi_white",
        **{variable.removeprefix("$"): color for variable, color in zip(SERIES, cycle(series))},
    }
    return Theme(
        name=name,
        primary=colors["accent"],
        accent=colors["accent"],
        success=colors["good"],
        warning=colors["warning"],
        error=colors["error"],
        foreground=colors["text"],
        background=colors["background"],
        surface=colors["bar"],
        panel=colors["bar"],
        dark=dark,
        ansi=native,
        variables=variables,
    )
