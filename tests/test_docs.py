"""The manual's commands run, its links lead somewhere, and it names every option."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from rltui.cli.arguments import build_parser

ROOT = Path(__file__).parents[1]
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.md")])


def commands(page):
    """A `console` block is for trying as it stands. Other blocks need the reader's own script, host or cluster."""
    blocks = re.findall(r"^```console\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [line[2:] for block in blocks for line in block.splitlines() if line.startswith("$ ")]


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=name)
def test_the_commands_on_a_page_run(page, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for command in commands(page):
        done = subprocess.run(["bash", "-c", command], cwd=tmp_path, capture_output=True, text=True)
        expected = int(match[1]) if (match := re.search(r"# exits (\d+)", command)) else 0
        assert done.returncode == expected, (command, done.stdout[-500:], done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_every_rltui_command_shown_parses(page):
    import shlex

    from rltui.cli.arguments import parse_arguments

    blocks = re.findall(r"^```(?:sh|bash|console)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    for command in re.findall(r"(?:^|[$|] )rltui ([^|>\n]*)", "\n".join(blocks), re.MULTILINE):
        assert parse_arguments(shlex.split(command, comments=True)).command


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_option_is_in_the_manual():
    manual = "\n".join(page.read_text() for page in PAGES)
    (subcommands,) = (action.choices for action in build_parser()._actions if action.dest == "command")
    options = {
        action.option_strings[-1]
        for parser in subcommands.values()
        for action in parser._actions
        if action.option_strings
    }
    assert sorted(option for option in options if option not in manual) == []
