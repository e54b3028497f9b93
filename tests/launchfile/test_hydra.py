import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from hypothesis import given, settings
from hypothesis import strategies as st

from rltui.launchfile.hydra import OverrideError, Sweep, format_value, parse_head, parse_value

PARSER = OverridesParser.create()
TOKENS = [
    *"[]{},:'\" \\=.-_/$*@?|+;#é",
    "a",
    "1",
    "0",
    "1e-6",
    "1_000",
    "True",
    "null",
    "inf",
    "${a.b}",
    "\\,",
    "\\ ",
    "'x y'",
]
scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text("ab1 '\"\\,:=[]{}$()é\n.", max_size=6)
)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "b c"]), inner)
)


def by_hydra(text):
    try:
        override = PARSER.parse_override(text)
    except HydraException:
        return "refused"
    return "sweep" if override.is_sweep_override() else repr(override.value())


@settings(max_examples=400)
@given(st.lists(st.sampled_from(TOKENS), max_size=6).map("".join))
def test_values_parse_as_hydra_parses_them(text):
    try:
        value = parse_value(text)
        ours = "sweep" if isinstance(value, Sweep) else repr(value)
    except OverrideError:
        ours = "refused"
    assert ours == by_hydra(f"k={text}")


@settings(max_examples=100)
@given(values, st.sampled_from(["", "'x'", '["x"]', "true"]))
def test_hydra_reads_back_whatever_is_formatted(value, like):
    text = format_value(value, like)
    assert by_hydra(f"k={text}") == repr(parse_value(text)) == repr(value)


@pytest.mark.parametrize(
    "text", ["a=1", "+a.b=1", "++a.0.b-c=", "~a", "~a.b=1", "a/b@c.d=e", "a", "+a", "a b=1", "--a=1", "a..b=1", "1a=2"]
)
def test_keys_parse_as_hydra_parses_them(text):
    head = parse_head(text)
    assert (head is None) == (by_hydra(text) == "refused")
    if head:
        override = PARSER.parse_override(text)
        assert (head.key, head.package) == (override.key_or_group, override.package)
