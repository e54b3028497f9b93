import pytest

from rltui.findings import InputError
from rltui.launchfile.tomlfile import flatten, line_of, load, set_key, unset_key

TEXT = """\
# steps = 1
steps   = 1_0  # why
note = '''
[fake]
size = 3'''

[model]
name = 'a#b'
lora.rank = 8
sizes = [
  1,  # ]
  2,
]
optim = { lr = 1e-6, "be ta" = 0.9 }

[[source]]
size = 4

[ckpt] # on
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("key", "value", "old", "new"),
    [
        ("steps", 20, "1_0", "20"),
        ("model.name", "c", "'a#b'", "'c'"),
        ("model.name", "it's", "'a#b'", '"it\'s"'),
        ("model.sizes", [3], "[\n  1,  # ]\n  2,\n]", "[3]"),
        ("model.optim.be ta", True, "0.9", "true"),
        ("model.optim.eps", 0.5, "{ lr", "{ eps = 0.5, lr"),
        ("model.lora.alpha", 4, "0.9 }\n", "0.9 }\nlora.alpha = 4\n"),
        ("seed", 1, "3'''\n", "3'''\nseed = 1\n"),
        ("ckpt.every", 5, "# on\n", "# on\nevery = 5\n"),
        ("fake.size", 5, "# on\n", "# on\n\n[fake]\nsize = 5\n"),
    ],
)
def test_setting_a_key_changes_no_other_byte(key, value, old, new, newline):
    assert set_key(TEXT.replace("\n", newline), key, value) == TEXT.replace(old, new).replace("\n", newline)


@pytest.mark.parametrize(
    ("key", "gone"),
    [
        ("steps", "steps   = 1_0  # why\n"),
        ("model.optim.lr", "lr = 1e-6, "),
        ("model.optim.be ta", ', "be ta" = 0.9'),
        ("model.lora", "lora.rank = 8\n"),
        ("ckpt", "[ckpt] # on\n"),
    ],
)
def test_unsetting_a_key_removes_only_its_own_text(key, gone):
    assert unset_key(TEXT, key) == TEXT.replace(gone, "")


@pytest.mark.parametrize("text", ["", "a = 1", "[t]", "# c", "[t.u]\nb = 2"])
@pytest.mark.parametrize("key", ["k", "t.k", "x.y.k"])
def test_a_key_is_added_to_a_file_without_a_last_newline(text, key):
    assert flatten(load(set_key(text, key, 3)))[key] == 3


def test_a_table_can_be_replaced_by_a_value():
    assert load(set_key("[a.b]\nc = 1\n[a.b.d]\ne = 2\n[f]\n", "a.b", "None")) == {"a": {"b": "None"}, "f": {}}


@pytest.mark.parametrize(("key", "value"), [("source.size", 1), ("steps.inner", 1), ("steps", None)])
def test_an_edit_that_toml_cannot_hold_is_refused(key, value):
    with pytest.raises(InputError):
        set_key(TEXT, key, value)


def test_lines_are_found_and_bad_text_is_refused():
    assert [line_of(TEXT, key) for key in ("steps", "model.optim.lr", "source", "fake.size")] == [2, 14, 16, None]
    with pytest.raises(InputError, match="line 2"):
        load("a = 1\nb = \n")
