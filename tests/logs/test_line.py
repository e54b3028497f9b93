import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltui.logs.line import as_shown, printable


@pytest.mark.parametrize(
    ("raw", "actor", "rank"),
    [
        ("\x1b[2m\x1b[36m(ab12WorkerDict_0:1 WorkerDict pid=5)\x1b[0m text", "WorkerDict", None),
        ("^[[36m(TaskRunner pid=5, ip=192.0.2.1)^[[0m text", "TaskRunner", None),
        ("[36m(TaskRunner pid=5)[0m text", "TaskRunner", None),
        ("(PolicyWorker[rank=3] pid=5) text", "PolicyWorker[rank=3]", None),
        ("(pid=5) text", "worker", None),
        ("(raylet, ip=192.0.2.1) text", "raylet", None),
        ("(Actor pid=5) (EngineCore_0 pid=6) ERROR 03-01 09:00:00 [core.py:70] text", "Actor", None),
        ("[rank3]:[E301 09:00:00.104 ProcessGroupNCCL.cpp:685] text", None, 3),
        ("2025-03-01T09:00:00.123Z stderr F [rank12]: text", None, 12),
        ("train\tRun it\t2025-03-01T09:00:00.1234567Z text", None, None),
        ("trainer-1  | text", None, None),
        ("(Actor pid=5) \r 10%|#\r 20%|##\rtext\r\n", "Actor", None),
    ],
)
def test_prefixes_and_redraws_come_off(raw, actor, rank):
    line = as_shown(raw.encode())
    assert (line.text, line.actor, line.rank) == ("text", actor, rank)


@pytest.mark.parametrize("text", ["[bold red]markup[/]", "took [5min]", "a[0m]", "f(x) (y pid) [1, 2]"])
def test_ordinary_text_is_left_alone(text):
    assert as_shown(text.encode()).text == text


def test_a_title_change_and_a_clipboard_write_vanish():
    assert printable("a\x1b]0;title\x07b\x1b]52;c;ZXZpbA==\x1b\\c\x1b[2J\x9b31m") == "abc31m"


@given(st.lists(st.sampled_from(["\x1b", "[", "]", "^[", "31m", "\x07", "\x9b", "\r", "\x08", "\u202e"]) | st.text()))
def test_no_control_character_survives(pieces):
    text = printable("".join(pieces))
    assert not [c for c in text if (unicodedata.category(c) == "Cc" and c not in "\t\n") or c == "\u202e"]
