import textwrap

import pytest

from rltui.findings import InputError
from rltui.launchfile import saving
from tests.launchfile.scripts import PATH, TRAIN, arguments, opened, with_key

COMMAND = f"{TRAIN} \\\n  a.b=1 \\\n  c.d=\"['x', 'y']\"\n"
MEANT = ["a.b=1", "c.d=['x', 'y']"]
PASTES = {
    "fence": f"Here's what I ran:\n\n```bash\n{COMMAND}```\nIt (sadly) failed.",
    "prompt": f"$ {COMMAND}",
    "terminal": "(rl) me@gpu1:~/verl$ " + COMMAND.replace("\n  ", "\n> ") + "Traceback (most recent call last):\n",
    "redirection": COMMAND.rstrip() + " \\\n> out.log 2>&1",
    "inline code": "`" + COMMAND.replace("\\\n", "").strip() + "`",
    "smart quotes": COMMAND.replace("\"['x', 'y']\"", "“[‘x’, ‘y’]”"),
    "non-breaking spaces": COMMAND.replace(" ", "\u00a0"),
    "tabs": COMMAND.replace("  ", "\t"),
    "crlf": f"```\n$ {COMMAND}```\n".replace("\n", "\r\n"),
    "bom": COMMAND.encode("utf-8-sig"),
    "utf-16": COMMAND.encode("utf-16"),
}


@pytest.mark.parametrize("name", PASTES)
def test_paste_damage_is_no_fault(name):
    launch = opened(PASTES[name], path="<stdin>", is_file=False)
    assert (launch.kind, arguments(launch), launch.findings) == ("pasted", MEANT, ())
    assert arguments(opened(saving.runnable(launch))) == MEANT
    edited = with_key(launch, "a.b", "2")
    assert (arguments(edited)[0], saving.changed_files(edited)) == ("a.b=2", ())


OVERRIDES = [f"actor_rollout_ref.key_{number}={number * 1001}" for number in range(12)] + ["trainer.logger=[a, b]"]
TRACE = f"+ {TRAIN} {' '.join(OVERRIDES[:-1])} '{OVERRIDES[-1]}'"
OUTPUT = "\nTraceback (most recent call last):\n  x=1\n"


@pytest.mark.parametrize(
    "log",
    [
        TRACE,
        f"commit: abc\n+ python3 prep.py\n+ N=1\n{TRACE}\n+ tee log",
        f"\x1b[36m(TaskRunner pid=7)\x1b[0m {TRACE}\r",
        f"2025-01-02T03:04:05.6Z 0: +{TRACE}",
        f"\0\0\n{TRACE}",
        f"Error executing job with overrides: {OVERRIDES}",
        "\n".join(textwrap.wrap(f"Error executing job with overrides: {OVERRIDES[:-1]}"[:-1], 72))
        + f", {OVERRIDES[-1]!r}]",
    ],
)
def test_recovers_the_command_from_a_log(log):
    launch = opened(log + OUTPUT, path="/job/run.log")
    assert (launch.kind, arguments(launch), launch.findings) == ("trace", OVERRIDES, ())
    assert saving.changed_files(with_key(launch, "trainer.logger", "x")) == ()


def test_recovers_a_trace_wrapped_at_any_width():
    for width in range(50, 200, 3):
        by_word = textwrap.wrap(TRACE, width, break_long_words=False, break_on_hyphens=False)
        by_column = [TRACE[at : at + width].rstrip() for at in range(0, len(TRACE), width)]
        for lines in (by_word, by_column):
            assert arguments(opened("\n".join(lines) + OUTPUT, path="/job/run.log")) == OVERRIDES, width


@pytest.mark.parametrize("last", ["a.b=1500", "a.b=False", "a.b=Qwen/Qwen2.5-7B-Instruct", "'a.b=[x, y]'", "a.b=1e-6"])
def test_a_trace_wrapped_onto_two_lines_keeps_its_tail(last):
    trace = f"+ {TRAIN} data.train_batch_size=1024 trainer.nnodes=1 {last}"
    for width in range(len(trace) // 2 + 2, len(trace)):
        launch = opened(f"{trace[:width].rstrip()}\n{trace[width:]}{OUTPUT}", path="/job/run.log")
        assert arguments(launch) == ["data.train_batch_size=1024", "trainer.nnodes=1", last.strip("'")], width


@pytest.mark.parametrize("last", ["a.b=1500", "a.b=Qwen/Qwen2.5-7B", "--bf16"])
@pytest.mark.parametrize("output", ["Killed", "Segmentation fault", "=====", "wandb:", "INFO starting"])
def test_output_below_a_trace_is_no_part_of_it(last, output):
    launch = opened(f"+ {TRAIN} data.train_batch_size=1024 {last}\n{output}\n", path="/job/run.log")
    assert arguments(launch) == ["data.train_batch_size=1024", last]


def test_a_trace_keeps_its_exports_and_line_in_a_large_log():
    launch = opened(
        f"start\n+ export A=1\n+ ray start\n{TRACE}\n" + "step:1 - loss:0.1\n" * 100_000, path="/job/run.log"
    )
    assert (launch.env["A"].text, launch.words[3].line) == ("1", 4)


def test_recovers_a_printed_config_around_other_lines():
    log = """(main_task pid=1) {'actor_rollout_ref': {'actor': {'lr': 1e-06,
(main_task pid=1)                                  'extra': {}},
(Worker pid=2) loading
(main_task pid=1)                        'path': 'a b'},
(main_task pid=1)  'trainer': {'logger': ['console',
(main_task pid=1)                         'wandb']}}
(main_task pid=1)  'later': 1,
"""
    assert arguments(opened(log, path="/job/run.log")) == [
        "++actor_rollout_ref.actor.lr=1e-6",
        "++actor_rollout_ref.actor.extra={}",
        "++actor_rollout_ref.path='a b'",
        "++trainer.logger=[console,wandb]",
    ]


def test_opens_the_public_reports(shared):
    log, script = (shared / "public/reports" / name for name in ("verl-forkingpickler.log", "search-r1-batch-size.sh"))
    assert arguments(opened(log.read_bytes(), path=str(log)))[-1] == "trainer.total_training_steps=1"
    assert arguments(opened(script.read_bytes()))[-3:] == [
        "max_turns=5",
        "retriever.url=http://127.0.0.1:8090/retrieval",
        "retriever.topk=3",
    ]


@pytest.mark.parametrize(
    ("path", "text"), [("/job/c.yaml", "a: 1"), ("<stdin>", "# c\na:\n  b: 1"), ("<stdin>", "```yaml\na: 1\n```")]
)
def test_yaml_opens_directly(path, text):
    launch = opened(text, path=path, is_file=path != "<stdin>")
    assert (launch.kind, launch.words, launch.files[path].count("`")) == ("yaml", (), 0)


def test_yaml_with_pasted_typography_gets_a_repair():
    launch = opened("a:\n\u00a0\u00a0b: “x”  # it’s\nc: it’s\n", path="/job/c.yaml")
    mended = launch.with_edits(edit for finding in launch.findings for edit in finding.fixes[0].edits)
    assert (mended.files["/job/c.yaml"], mended.findings) == ('a:\n  b: "x"  # it’s\nc: it’s\n', ())


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.sh", b" \n", "is empty"),
        ("a.sh", b"\x7fELF\0\0", "is a binary file"),
        ("notes.txt", b"Dear all,\nthe cluster is down.", "holds no launch command"),
        ("train.py", b"import os", "is a Python program"),
        ("a.yaml", "a:\u00a01\nb: 2".encode(), "non-breaking space"),
        ("a.yaml", b"  a: 1\nb: 2", "line 2: not valid YAML"),
        ("a.yaml", b"- 1", "holds no `key: value`"),
        ("a.yaml", b"a:\n\tb: 1", "line 2: YAML can't be indented with tabs"),
    ],
)
def test_bad_input_is_refused_in_one_line(name, data, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        opened(data, path=f"/job/{name}")
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_saving_keeps_the_encoding(encoding):
    text = f"# café\n{TRAIN} k=1"
    launch = opened(text.encode(encoding))
    edited = with_key(launch, "k", "2")
    assert saving.changed_files(edited) == (
        saving.FileChange(PATH, text.encode(encoding), text.replace("=1", "=2").encode(encoding)),
    )
    assert saving.diff(edited).endswith(f"-{TRAIN} k=1\n+{TRAIN} k=2\n")
    saved = saving.as_saved(edited)
    assert saving.changed_files(saved) == ()
    assert saving.changed_files(saving.rebased(launch, saved))[0].after == text.encode(encoding)
