"""What a trainer that rltui has never heard of gets by stating how it is started."""

from pathlib import Path

import pytest

from rltui.launchfile.launchers import invocation
from rltui.launchfile.opening import open_launch
from rltui.launchfile.trainer_programs import TrainerPrograms
from rltui.planning.checks.known_bad import known_bad, table_in
from rltui.trainers.launch_data import LaunchData, trainer_programs

STATED = LaunchData.of(
    Path("/mine"),
    {
        "trainers": {"mine": ["coach/"]},
        "commands": [{"name": "coach", "module": "coach.cli"}, {"name": "herd", "launches_with": "go"}],
        "program": "python -m coach.fit",
        "program_frame": r"coach/fit\w*\.py",
        "printed_config": "{'coach':",
    },
)
PROGRAMS = TrainerPrograms(STATED.commands, lambda: [*trainer_programs().entries(), STATED.entry])
OVERRIDES = "Error executing job with overrides: ['coach.rate=2']\n"


def opened(name, text):
    return open_launch(f"/job/{name}", text.encode(), cwd="/job", read=lambda path: None, programs=PROGRAMS)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.sh", "coach fit --rate 2\necho done with all of it\n"),
        ("a.sh", "python -m coach.cli fit --rate 2\n"),
        ("a.sh", "srun -N 2 /opt/bin/coach fit --rate 2\n"),
        ("a.sh", "coach fit\n  --rate 2\n"),
        ("a.sh", "if ! grep -q x y; then coach fit --rate 2; exit; fi\n"),
        ("a.sh", "herd go --nodes 2 fit --rate 2\n"),
        ("a.log", "+ cd /job\n+ coach fit --rate 2\nLoading the model\n"),
    ],
)
def test_its_own_command_is_found_wherever_python_would_be(name, text):
    words = opened(name, text).words
    started = invocation(words)
    assert (started.target, [word.text for word in words[started.arguments_start :]]) == ("fit", ["--rate", "2"])


@pytest.mark.parametrize("first", ["--rate=2", "rate=2"])
def test_a_command_without_subcommands_is_its_own_target(first):
    started = invocation(opened("a.sh", f"coach {first}\n").words)
    assert (started.target, started.arguments_start) == ("coach", 1)


@pytest.mark.parametrize(
    ("log", "command"),
    [
        (f"Read coach/data.py\n{OVERRIDES}", "python -m coach.fit coach.rate=2"),
        (f'{OVERRIDES}  File "/srv/coach/fit_async.py", line 3\n', "python -m coach.fit_async coach.rate=2"),
        ("{'coach': {'rate': 2}}\n", "python -m coach.fit ++coach.rate=2"),
    ],
)
def test_its_launch_is_rebuilt_from_the_settings_in_its_log(log, command):
    assert " ".join(word.text for word in opened("a.log", log).words) == command


@pytest.mark.parametrize(
    "fields", [{"commands": ["coach"]}, {"commands": [{"name": ""}]}, {"program_frame": "("}, {"packages": [3]}]
)
def test_a_bad_field_is_named(fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        LaunchData.of(Path("/mine"), fields)


ENTRY = "{id: mine, when: {torch: '<2'}, severity: error, title: T, cause: C, fixes: [{text: F}], sources: []}"


def test_its_known_bad_versions_follow_the_general_ones(tmp_path):
    (tmp_path / "known_bad.yaml").write_text(f"combinations: [{ENTRY}]")
    assert known_bad(tmp_path)[:-1] == known_bad(tmp_path / "none") != []
    assert known_bad(tmp_path)[-1]["id"] == "mine"


@pytest.mark.parametrize("entry", ["[", "3", ENTRY.replace("'<2'", "2"), ENTRY.replace("text", "txt"), "{id: mine}"])
def test_a_broken_table_of_versions_is_left_out_with_the_reason(tmp_path, entry):
    (tmp_path / "known_bad.yaml").write_text(f"combinations: [{entry}]")
    assert table_in(tmp_path).combinations == ()
    assert "known_bad.yaml can't be used" in table_in(tmp_path).problem
