from pathlib import Path

import pytest
from ray._private.thirdparty.pathspec import PathSpec

from rltui.agent.cluster import ray_upload
from rltui.agent.cluster.ray_upload import Upload, missed_in


def uploaded(root, files, used=(), inputs=()):
    """With the excludes read as Ray reads them."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    upload = Upload(str(root), used, inputs)
    left_out = PathSpec.from_lines("gitwildmatch", upload.excludes).match_file
    sent = {name for name in files if not any(left_out(str(path)) for path in (name, *Path(name).parents[:-1]))}
    return upload, sent - {".gitignore", "src/.gitignore"}


def test_ignored_files_go_only_if_the_launch_uses_them(tmp_path):
    names = ("data/train.parquet", "data/raw.csv", "model/weights", "model/.env", "out/step_1", "src/a.py", "src/b.gen")
    odd = ("#a.log", "!b.log", "c [1]*.log", "d .log ", "src/keep.log")
    ignores = {".gitignore": "/data\nmodel/\nout\n*.log*\n!keep.log", "src/.gitignore": "/*.gen"}
    files = {**dict.fromkeys((*names, *odd), "x"), **ignores}
    upload, sent = uploaded(tmp_path, files, used=["data/train.parquet", "out"], inputs=["model"])
    assert sent == {"data/train.parquet", "model/weights", "src/a.py", "src/keep.log"}
    assert upload.though_ignored == ["data/train.parquet", "model"]


def test_a_large_ignored_file_is_left_out_and_named(tmp_path, monkeypatch):
    monkeypatch.setattr(ray_upload, "MOST_IGNORED_BYTES", 10)
    upload, sent = uploaded(tmp_path, {".gitignore": "*.bin", "a.bin": "x" * 11, "b.bin": "x"}, used=["a.bin", "b.bin"])
    assert (sent, upload.too_large) == ({"b.bin"}, ["a.bin"])


def test_files_of_secrets_are_never_in_the_upload(tmp_path):
    names = (".env", ".env.local", "sub/prod.env", ".envrc", ".env.example", "gym.env/code.py")
    upload, sent = uploaded(tmp_path, dict.fromkeys(names, "x"), used=[".env"])
    assert sent == {".env.example", "gym.env/code.py"}
    assert upload.unused_secrets == [".env.local", ".envrc", "sub/prod.env"]


@pytest.mark.parametrize(
    ("line", "missed"),
    [
        ("FileNotFoundError: [Errno 2] No such file or directory: 'words.txt'", ["words.txt"]),
        ("cat: words.txt: No such file or directory", ["words.txt"]),
        ("FileNotFoundError: Unable to find '/tmp/ray/pkg/data/train.jsonl'", ["data/"]),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'data'", ["data/"]),
        ("ModuleNotFoundError: No module named 'src.private'", ["src/private.py"]),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'my_words.txt'", []),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'words.txt.gz'", []),
        ("KeyError: the data was not found", []),
        ("ValueError: bad line in words.txt", []),
    ],
)
def test_an_ignored_file_that_the_job_missed_is_told_from_its_log(tmp_path, line, missed):
    files = dict.fromkeys(("words.txt", "data/train.jsonl", "src/private.py", "src/a.py"), "x")
    upload, _ = uploaded(tmp_path, {**files, ".gitignore": "*.txt\ndata\nprivate.py"})
    assert missed_in(f"loading data/\n{line}\n", upload.ignored) == missed
