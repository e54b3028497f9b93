import pytest

from rltui.runs.history.listing import list_runs
from rltui.runs.stop import stop_run


@pytest.fixture(autouse=True)
def modern_terminal(private_folders, monkeypatch, tmp_path):
    """Each test works in an empty folder, on a terminal with UTF-8 and every colour, and leaves no job running."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("TERM", "xterm-256color")
    for name in ("NO_COLOR", "VISUAL"):
        monkeypatch.delenv(name, raising=False)
    yield
    for run in list_runs():
        if run.is_active:
            stop_run(run)
