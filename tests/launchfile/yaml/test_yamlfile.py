import json
import random
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from rltui.launchfile.yaml import yamlfile
from rltui.launchfile.yaml.anchors import leaves

DOCUMENT = """\
# é top
base: &base
  lr: 1.0e-6  # small
  deep: {x: 1, y: 'two'}
merged:
  <<: *base
  name: "m"
copy: *base
empty:
items:  # some
  - 1
  - 2
prompt: |
  Think.

last: True
"""
KEYS = [
    "merged.lr",
    "merged.name",
    "merged.deep.x",
    "copy.deep.y",
    "empty",
    "empty.a",
    "items",
    "prompt",
    "last",
    "new.a.b",
]
scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.sampled_from(["no", "1e3", "~", "2024-01-02"])
)
scalars |= st.text("a1 :#'\"\\\n-,[]{}&*!|>%@`é\u2028\x7f😀.=", max_size=5)


@settings(max_examples=150)
@given(st.sampled_from(KEYS), scalars | st.lists(scalars, max_size=2), st.sampled_from(["\n", "\r\n"]))
def test_any_edit_reads_back_and_leaves_other_values_and_comments(key, value, newline):
    edited = yamlfile.set_key(DOCUMENT.replace("\n", newline), key, value)
    expected = {
        name: old for name, old in yamlfile.flatten(yaml.safe_load(DOCUMENT)).items() if not key.startswith(f"{name}.")
    }
    assert (
        yamlfile.flatten(yaml.safe_load(edited)) == yamlfile.flatten(yamlfile.load(edited)) == expected | {key: value}
    )
    assert all(comment in edited for comment in ("# é top", "# small", "# some"))


@pytest.mark.parametrize(
    ("key", "value", "old", "new"),
    [
        ("base.lr", 2e-6, "1.0e-6", "2.0e-06"),
        ("base.deep.y", "it's", "'two'", "'it''s'"),
        ("base.deep.z", 3, "'two'}", "'two', z: 3}"),
        ("merged.a.b", 1, '"m"\n', '"m"\n  a:\n    b: 1\n'),
        ("items", [3], "- 1\n  - 2", "- 3"),
        ("last", False, "True", "False"),
    ],
)
def test_an_edit_keeps_the_style(key, value, old, new):
    document = DOCUMENT.replace("*base", "{}") if key.startswith("base.") else DOCUMENT
    assert yamlfile.set_key(document, key, value) == document.replace(old, new)


@pytest.mark.parametrize(
    ("text", "key", "expected"),
    [
        ("a: 1  # one\nb: 2\na: 3\n", "a", "b: 2\n"),
        ("a:\n  b:\n    c: 1\nd: 2", "a.b.c", "d: 2"),
        ("a: {b: 1, c: 2, d: 3}", "a.c", "a: {b: 1, d: 3}"),
        ('{"a": 1, "b": 2}', "b", '{"a": 1}'),
        ("a: 1", "b.c", "a: 1"),
    ],
)
def test_unset_removes_only_that_key(text, key, expected):
    assert yamlfile.unset_key(text, key) == expected


@pytest.mark.parametrize("indent", [2, "\t", None])
def test_json_stays_json(indent):
    text = json.dumps({"zero": {"stage": 2}, "lr": 1e-6}, indent=indent)
    edited = yamlfile.set_key(yamlfile.set_key(text, "zero.device", "cpu"), "lr", 2e-6)
    assert edited == json.dumps({"zero": {"stage": 2, "device": "cpu"}, "lr": 2e-6}, indent=indent)


def test_lines_follow_anchors_to_where_the_value_is_written():
    assert [yamlfile.line_of(DOCUMENT, key) for key in ("merged.name", "merged.lr", "copy.deep.x", "none")] == [
        7,
        3,
        4,
        None,
    ]


def test_an_exponent_without_a_point_is_a_number():
    assert yamlfile.load("a: 1e-6\nb: '1e-6'") == {"a": 1e-6, "b": "1e-6"}


ANCHORED = """\
a: &n 8  # eight
b: *n
c: [*n, 1]
base: &base
  x: &x 'one'
  y: 2
ref:
  <<: *base
copy: *base
last: *x
"""


@pytest.mark.parametrize(
    ("key", "old", "new"),
    [
        ("a", "a: &n 8  # eight\nb: *n", "a: 4  # eight\nb: &n 8"),
        ("b", "b: *n", "b: 4"),
        ("base.y", "y: 2\nref:\n  <<: *base\ncopy: *base", "y: 4\nref:\n  <<: *base\n  y: 2\ncopy: {x: one, y: 2}"),
        ("ref.y", "<<: *base", "<<: *base\n  y: 4"),
    ],
)
def test_an_anchored_value_is_changed_for_one_key_only(key, old, new):
    assert yamlfile.set_key(ANCHORED, key, 4) == ANCHORED.replace(old, new)


@pytest.mark.parametrize("key", ["a", "b", "c", "c.0", "base", "base.x", "base.new", "ref.x", "copy.x", "copy", "last"])
def test_no_change_to_an_anchor_or_alias_reaches_another_key(key):
    def others(text):
        return {
            name: value for name, value in leaves(yaml.safe_load(text)).items() if not f"{name}.".startswith(f"{key}.")
        }

    edited = yamlfile.set_key(ANCHORED, key, 4)
    assert (others(edited), leaves(yaml.safe_load(edited))[key]) == (others(ANCHORED), 4)
    if key != "c.0":
        assert others(yamlfile.unset_key(ANCHORED, key)) == others(ANCHORED)


@pytest.mark.parametrize(("key", "anchor", "old"), [("a", "&n", "8"), ("b", "&n", "8"), ("ref.y", "&base", "2")])
def test_the_same_edit_can_be_made_at_the_anchor(key, anchor, old):
    assert yamlfile.at_anchors(ANCHORED, yamlfile.set_key(ANCHORED, key, 4)) == (ANCHORED.replace(old, "4"), (anchor,))


def tangled(rng):
    """Sections and lists that alias one another at any depth, and a section that merges one of them."""
    shared = []

    def value(depth):
        if shared and rng.random() < 0.3:
            return rng.choice(shared)
        if not depth or rng.random() < 0.3:
            return rng.choice([1, 2.5, "x y", None, "a,b", "${a.b}"])
        items = [value(depth - 1) for _ in range(rng.randint(1, 3))]
        shared.append(items if rng.random() < 0.25 else dict(zip("abc", items, strict=False)))
        return shared[-1]

    text = yaml.dump({key: value(2) for key in "pqrs"}, default_flow_style=rng.choice([False, None]))
    sections = re.findall(r"&(\w+)\s+\{?a:", text)
    return text + (f"z:\n  <<: *{rng.choice(sections)}\n  own: 1\n" if sections else "")


def test_in_any_tangle_of_aliases_an_edit_changes_one_key():
    rng = random.Random(1)
    for _ in range(100):
        text = tangled(rng)
        before = leaves(yaml.safe_load(text))
        parts = rng.choice(list(before)).split(".")
        key = ".".join(parts[: rng.randint(1, len(parts))])
        edited = yamlfile.set_key(text, key, 77)
        others = {name: value for name, value in before.items() if not f"{name}.".startswith(f"{key}.")}
        assert leaves(yaml.safe_load(edited)) == others | {key: 77}
        if shared := yamlfile.at_anchors(text, edited):
            assert leaves(yaml.safe_load(shared.text))[key] == 77
