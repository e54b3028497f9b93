import gzip
import json
import os
import subprocess
import sys
from dataclasses import replace

import pyarrow
import pytest
from pyarrow import ipc, parquet
from pyarrow import json as arrow_json

from rltui.facts.data.inspecting import MOST_PROMPTS, inspect_data
from rltui.facts.hub import HubSettings
from rltui.facts.known import DataQuestion
from rltui.facts.models.lookup import ModelSearch
from rltui.hosts.local import LocalHost
from rltui.launchfile.opening import open_launch
from rltui.workload.needs import DataNeed
from tests.planning.launches import write_model, write_parquet

ROWS = [{"prompt": "one two three", "answer": 1}, {"prompt": "one", "answer": 2}]


@pytest.fixture
def inspect(tmp_path):
    write_model(tmp_path / "model")
    launch = open_launch(
        "x.sh", b"python x.py", args=(), variables={}, environment={}, cwd=str(tmp_path), read=lambda _: None
    )

    def inspect(*paths, model="model", failures=None, **options):
        need = replace(DataNeed("key", paths, prompt_column="prompt"), **options)
        search = ModelSearch(LocalHost(), launch.cwd, HubSettings.of(os.environ, launch.cwd, {}))
        return inspect_data(
            search, launch, DataQuestion.of(need, model), lambda _: None, [] if failures is None else failures
        )

    return inspect


def write_arrow(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pyarrow.Table.from_pylist(rows)
    with ipc.new_stream(path, table.schema) as stream:
        stream.write(table)


LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.jsonl", LINES.encode()),
        ("a.json", LINES.encode()),
        ("a.jsonl", b"\xef\xbb\xbf" + LINES.replace("\n", "\r\n\r\n").encode()),
        ("a.jsonl.gz", gzip.compress(LINES.encode())),
        ("a.json", json.dumps(ROWS, indent=2).encode()),
        ("a.csv", b'prompt,answer\n"one two\nthree",1\none,2\n'),
    ],
)
def test_every_text_format_gives_the_same_report(tmp_path, inspect, name, data):
    (tmp_path / name).write_bytes(data)
    report = inspect(name)
    assert (report.rows, report.columns, report.prompt_lengths) == (2, ("prompt", "answer"), (3, 5))


def test_chat_prompts_in_several_parquet_files_are_counted_together(tmp_path, inspect):
    write_parquet(tmp_path / "a.parquet", [10, 1])
    write_parquet(tmp_path / "b.parquet", [5])
    assert inspect("a.parquet", "b.parquet").prompt_lengths == inspect("*.parquet").prompt_lengths == (3, 7, 12)


def test_the_trainers_own_wrapping_is_counted(tmp_path, inspect):
    (tmp_path / "a.jsonl").write_text(LINES)
    assert inspect("a.jsonl", prompt_format="solve {} in {{}}", system_prompt="be brief").prompt_lengths == (9, 11)
    assert inspect("a.jsonl", chat_template=False).prompt_lengths == (1, 3)


def test_a_saved_dataset_folder_gives_the_split_asked_for(tmp_path, inspect):
    write_arrow(tmp_path / "set/train/data-00000-of-00001.arrow", ROWS)
    write_arrow(tmp_path / "set/test/data-00000-of-00001.arrow", ROWS[:1])
    assert (inspect("set").rows, inspect("set", split="test").rows) == (2, 1)


def test_a_hub_dataset_is_read_from_the_cache_only_when_its_config_is_certain(tmp_path, inspect, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    assert "not in the Hugging Face cache" in inspect("org/MathSet", hub_allowed=True).unchecked
    for config, rows in (("main", ROWS), ("socratic", ROWS[:1])):
        write_arrow(tmp_path / f"hf/datasets/org___math_set/{config}/0.0.0/abc/math_set-train.arrow", rows)
    assert inspect("org/MathSet", hub_allowed=True, hub_config="main").rows == 2
    assert inspect("org/MathSet", hub_allowed=True).rows is None


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.parquet", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("a.parquet", b"PAR1 cut short", "not a whole parquet file"),
        ("a.jsonl", b'{"prompt": "a"}\n{"prompt": \n', "not valid JSON"),
        ("a.jsonl", b"", "is empty"),
    ],
)
def test_a_broken_file_is_named_with_its_cause(tmp_path, inspect, name, data, cause):
    (tmp_path / name).write_bytes(data)
    assert cause in inspect(name).unreadable


def test_what_is_absent_is_missing_and_what_is_remote_is_unchecked(tmp_path, inspect):
    assert inspect("gone.parquet").missing == (str(tmp_path / "gone.parquet"),)
    remote = inspect("hdfs://cluster/a.parquet")
    assert not remote.missing
    assert "not a local file" in remote.unchecked


@pytest.mark.parametrize(
    "template",
    [
        "{{ ''.__class__.__mro__[1].__subclasses__() }}",
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{{ 'x' * 10000000000 }}",
    ],
)
def test_a_template_that_misbehaves_leaves_lengths_unknown(tmp_path, inspect, template):
    write_model(tmp_path / "odd", template)
    write_parquet(tmp_path / "a.parquet", [1])
    report = inspect("a.parquet", model="odd")
    assert (report.rows, report.prompt_lengths) == (1, ())
    assert "chat template failed" in report.unchecked


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("tokenizer.json", '{"version": "1.0", "added_', "can't read its tokenizer.json"),
        ("tokenizer_config.json", '{"chat_template": "{{ mess', "tokenizer_config.json is not valid JSON"),
        ("chat_template.jinja", "{% if %}", "chat template is not valid Jinja"),
    ],
)
def test_a_corrupt_tokenizer_is_a_note_and_the_rows_still_count(tmp_path, inspect, name, text, reason):
    (tmp_path / "model" / name).write_text(text)
    write_parquet(tmp_path / "a.parquet", [1])
    report = inspect("a.parquet", failures=(failures := []))
    assert (report.rows, report.prompt_lengths) == (1, ())
    assert [(failure.what, reason in failure.why) for failure in failures] == [("The tokenizer of model", True)]


def test_a_million_rows_are_sampled_evenly_in_bounded_memory(tmp_path):
    """The column holds 400 MB, in one row group, and only its second half is long."""
    short, long = (pyarrow.repeat("w " * words, 500_000) for words in (100, 300))
    parquet.write_table(pyarrow.table({"prompt": pyarrow.chunked_array([short, long])}), tmp_path / "a.parquet")
    program = """
import json, re, sys
from rltui.facts.data.sampling import sample_file
from rltui.hosts.local import LocalHost
sample = sample_file(LocalHost(), sys.argv[1], "prompt", int(sys.argv[2]))
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps([sample.rows, [len(value) for value in sample.values], peak]))
"""
    command = [sys.executable, "-c", program, tmp_path / "a.parquet", str(MOST_PROMPTS)]
    rows, sizes, peak_kib = json.loads(subprocess.check_output(command))
    assert rows == 1_000_000
    assert MOST_PROMPTS / 2 <= len(sizes) <= MOST_PROMPTS
    assert sizes.count(600) / len(sizes) == pytest.approx(0.5, abs=0.01)
    assert peak_kib < 250_000


@pytest.mark.parametrize(
    "text",
    [LINES.replace("\n", "\r"), LINES.replace(", ", ",\n"), "".join(json.dumps(row, indent=2) + "\n" for row in ROWS)],
)
def test_objects_that_are_not_one_to_a_line_are_not_called_broken(tmp_path, inspect, text):
    (tmp_path / "a.jsonl").write_bytes(text.encode())
    assert arrow_json.read_json(tmp_path / "a.jsonl").num_rows == len(ROWS)
    report = inspect("a.jsonl")
    assert (report.unreadable, report.rows) == (None, None)
