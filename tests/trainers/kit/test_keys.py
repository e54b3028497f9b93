import pytest

from rltui.findings import InputError
from rltui.trainers.kit.keys import Keys

TEXT = """
version: 1
help:
  Batch:
    micro: Samples in a pass.
    prompts: {text: Prompts., choices: [1, 2], when: {old: Samples.}}
spellings:
  micro: [train.micro, train.micro_size]
renamed:
  length: micro
  reward_model: reward.model
settings:
  toy: {micro_batch: micro, prompt_length: [a, b]}
"""


@pytest.fixture
def keys(tmp_path):
    (tmp_path / "keys.yaml").write_text(TEXT)
    return Keys(tmp_path)


def test_help_keeps_its_order_and_follows_the_situation(keys):
    assert [(line.name, line.group, line.choices) for line in keys.help] == [
        ("micro", "Batch", ()),
        ("prompts", "Batch", (1, 2)),
    ]
    assert [keys.help[1].text_in(situations) for situations in ((), ("old",))] == ["Prompts.", "Samples."]


@pytest.mark.parametrize(
    ("key", "known", "meant"),
    [
        ("train.micro", "train.micro_size", "train.micro_size"),
        ("length", "train.micro", "train.micro"),
        ("train.micro", "length", "length"),
        ("reward_model.path", "reward.model.path", "reward.model.path"),
        ("reward_model_path", "reward.model_path", None),
    ],
)
def test_a_key_of_another_release_gets_its_name_in_this_one(keys, key, known, meant):
    assert keys.other_name(key, {known}) == meant


def test_an_abstract_setting_has_every_spelling_of_its_key(keys):
    assert keys.settings == {
        "toy": {"micro_batch": ("micro", "train.micro", "train.micro_size"), "prompt_length": ("a", "b")}
    }


@pytest.mark.parametrize("text", ["version: 2", "[1]", "help: [", "version: 1\nhlep: {}", "version: 1\nhelp: [a]"])
def test_a_file_that_cannot_be_read_is_named(tmp_path, text):
    (tmp_path / "keys.yaml").write_text(text)
    with pytest.raises(InputError, match=r"keys\.yaml"):
        _ = Keys(tmp_path).help
