import pytest
from textual.color import Color

from rltui.bundled import bundled_folder
from rltui.findings import InputError
from rltui.store.folders import config_folder
from rltui.store.settings import change_settings, load_settings
from rltui.ui.runs import RunsScreen
from rltui.ui.theme import load_theme
from tests.ui.driving import using

DARK = (bundled_folder("themes") / "dark.yaml").read_text()


def luminance(color):
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in Color.parse(color).normalized]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def contrast(one, other):
    darker, lighter = sorted((luminance(one), luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def own_theme(data):
    path = config_folder() / "themes" / "mine.yaml"
    path.parent.mkdir(parents=True)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("name", "least"), [("dark", 4.5), ("light", 4.5), ("colour-blind-safe", 4.5), ("high-contrast", 7)]
)
def test_text_meets_the_wcag_contrast_ratio(name, least):
    theme = load_theme(bundled_folder("themes") / f"{name}.yaml")
    series = [color for variable, color in theme.variables.items() if variable.startswith("series")]
    for color in (
        theme.foreground,
        theme.accent,
        theme.success,
        theme.warning,
        theme.error,
        theme.variables["muted"],
        *series,
    ):
        assert min(contrast(color, theme.background), contrast(color, theme.surface)) >= least, color


async def test_a_user_s_theme_is_offered_and_remembered():
    own_theme(DARK.replace("#17181c", "#102030").replace("\n", "\r\n").encode("utf-16"))
    async with using(RunsScreen) as user:
        await user.press("T", *"mine", "enter")
        await user.until(lambda: load_settings().theme == "mine")
    async with using(RunsScreen) as user:
        assert user.app.screen.styles.background == Color.parse("#102030")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "version: 1"),
        (DARK.replace("version: 1", "version: 2"), "version: 1"),
        (DARK.replace('"#ff8089"', "#ff8089"), "colors.error"),
        (DARK.replace('"#ff8089"', '"red; } Screen {"'), "colors.error"),
        (DARK.replace("series:", "serie:"), "series"),
        ("colors: [", "mine.yaml"),
        (DARK + "#" * 70_000, "KiB"),
    ],
    ids=range(7),
)
def test_a_bad_theme_is_refused_with_its_cause(text, reason):
    with pytest.raises(InputError, match=reason):
        load_theme(own_theme(text.encode()))


async def test_a_remembered_theme_that_is_gone_falls_back_and_says_so():
    change_settings(theme="gone")
    async with using(RunsScreen) as user:
        await user.sees("no theme named gone")
        assert user.app.theme == "dark"
