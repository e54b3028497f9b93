"""Each private name of Textual and textual-plotext still does what rltui uses it for."""

import re
from pathlib import Path
from typing import ClassVar

import pytest
from textual.app import App
from textual.binding import Binding

import rltui.ui
from rltui.ui.private_api import AppWithCrashReport, bind_first, run_binding, sized_plot, write_to_terminal


class Keys(App):
    BINDINGS: ClassVar = [Binding("a", "note('plain')"), Binding("b", "note('urgent')", priority=True)]
    noted = ()

    def action_note(self, what):
        self.noted += (what,)


async def test_a_binding_runs_at_once_whatever_its_priority():
    async with Keys().run_test() as pilot:
        assert [await run_binding(pilot.app, key) for key in "abc"] == [True, True, False]
        assert pilot.app.noted == ("plain", "urgent")


async def test_keys_bound_first_win_over_those_of_the_class():
    async with Keys().run_test() as pilot:
        bind_first(pilot.app, [Binding("a", "note('own')")])
        await pilot.press("a", "b")
        assert pilot.app.noted == ("own", "urgent")


async def test_escapes_reach_the_driver(monkeypatch):
    written = []
    async with Keys().run_test() as pilot:
        monkeypatch.setattr(
            "textual.drivers.headless_driver.HeadlessDriver.write", lambda _, text: written.append(text)
        )
        write_to_terminal(pilot.app, "\x1b]9;done\x1b\\")
    assert "\x1b]9;done\x1b\\" in written


async def test_a_crash_prints_our_report_and_no_local_variables(capsys):
    class Crashing(AppWithCrashReport):
        def crash_report(self):
            return "our report"

        def on_mount(self):
            token = "hunter" + "22"
            raise LookupError(len(token))

    with pytest.raises(LookupError):
        async with Crashing().run_test():
            pass
    printed = "".join(capsys.readouterr())
    assert ("our report" in printed, "hunter22" in printed) == (True, False)


def test_a_plot_may_be_larger_than_the_terminal():
    plot = sized_plot(400, 120)
    plot.plot([1, 2], [1, 2])
    rows = plot.uncolorize(plot.build()).splitlines()
    assert (len(rows[0]), len(rows)) == (400, 120)


def test_no_other_module_uses_them():
    folder = Path(rltui.ui.__file__).parent
    names = set(re.findall(r"\.(_[a-z]\w+)|def (_[a-z]\w+)", (folder / "private_api.py").read_text()))
    used = re.compile(r"\b({})\b".format("|".join("".join(pair) for pair in names)))
    assert [path.name for path in folder.rglob("*.py") if used.search(path.read_text())] == ["private_api.py"]
