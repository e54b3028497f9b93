import ast

import pytest

from rltui.trainers.kit.schemas.argparse import read_flags
from rltui.trainers.kit.schemas.pydantic import Models
from rltui.trainers.kit.schemas.python_source import in_older_syntax, parse_python

NEWER = [
    "def first[T](items: list[T]) -> T: ...",
    "class Box[T: (list[int], str), *Ts, **P]:\n    async def get[U = int](self): ...",
    "class Box[\n    T,  # it's ]\n\n    U: 'a]',\n](Base): ...",
    "type Pair[T] = tuple[T, T]\ntype Size = int",
    "try: ...\nexcept* (OSError, KeyError) as group: ...",
    "try: ...\nexcept OSError, os.error: ...",
    'x = f"{row["name"]:>{width}} {{ {"\\n".join(rows)!r} {n:#x} {n:\'>3}"',
    'x = f"{\n    a  # it\'s }\n}" "more"',
    "x = f'{f'{f'{a[1:2]}'}'}'",
    'x = t"{a} b", t""',
]
FLAG = "\nparser.add_argument('--size', type=int, default=4, help='def f[T](): \"')\n"


@pytest.mark.parametrize("newer", NEWER)
def test_what_follows_newer_syntax_is_read_on_its_own_line(newer):
    assert [(flag.key, flag.default) for flag in read_flags(newer + FLAG)] == [("size", 4)]
    last = ast.parse(in_older_syntax(newer + FLAG), feature_version=(3, 10)).body[-1]
    assert last.lineno == newer.count("\n") + 2
    assert last.value.keywords[-1].value.value == 'def f[T](): "'


@pytest.mark.parametrize("text", ['f"é{a["ü"]}"', 'f"{\n  a["ü"]}"'])
def test_values_keep_their_places_and_a_rewritten_one_is_not_a_constant(text):
    source = f"Config(name={text}, size=16)"
    name, size = (each.value for each in parse_python(source).body[0].value.keywords)
    assert [ast.get_source_segment(source, node) for node in (name, size)] == [text, "16"]
    assert isinstance(name, ast.JoinedStr)


def test_pydantic_models_are_read_past_it():
    source = "type Size = int\nclass Root[T](BaseModel):\n    size: Size = 3\n"
    assert Models(lambda module: source).keys("config", "Root")["size"]["default"] == 3


@pytest.mark.parametrize("broken", ["def f[T(", "x = 'open", 'x = f"{a', "x = = 1", "\0"])
def test_what_no_python_takes_is_refused(broken):
    assert parse_python(broken) is None
