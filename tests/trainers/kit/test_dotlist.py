"""OmegaConf's merge of whole configs is the oracle."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Optional

import pytest
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from rltui.launchfile.opening import open_launch
from rltui.launchfile.yaml.yamlfile import flatten
from rltui.trainers.config import Unknown
from rltui.trainers.kit.layer import Defaults, with_setting
from rltui.trainers.kit.layers.dotlist import DotList
from rltui.trainers.kit.layers.structured import Schema, StructuredFile
from rltui.trainers.kit.layers.yaml_file import ConfigFile
from rltui.trainers.kit.schemas.dataclasses import Classes
from rltui.trainers.kit.settings import Settings


@dataclass
class Part:
    size: int = 1
    rate: float = 0.5
    on: bool = False
    name: Optional[str] = None  # noqa: UP045
    items: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass
class Whole:
    part: Part = field(default_factory=Part)
    seed: int = 7


SCHEMA = Schema(Classes({"own.py": Path(__file__).read_text()}.get).nested_fields("own.Whole"))
FILE = "part: {size: 2, extra: {a: 1, b: {c: 2}}}"
VALUES = ["3", "'3'", "1e-3", "yes", "null", "", "???", "[a,1]", "{a: 5}", "{b: {d: 1}}", "{}", "${seed}", "[a", "${"]


def opened(*words):
    script = " ".join(["python train.py", *words]).encode()
    return open_launch("/t.sh", script, args=(), variables={}, environment={}, cwd="/", read=lambda path: None)


def layers(launch, text=FILE):
    file = StructuredFile(launch, ConfigFile("f.yaml", "/f.yaml", text), False, schema=SCHEMA)
    return [Defaults(SCHEMA.defaults), file, DotList(launch, SCHEMA)]


def ours(launch, text=FILE):
    """None if OmegaConf would refuse it."""
    settings = Settings.of(stack := layers(launch, text), {}, None)
    is_refused = [*stack[1].findings(), *stack[2].findings()] or not all(map(SCHEMA.takes, settings.origins))
    return None if is_refused else dict(settings.values)


def theirs(words, text=FILE):
    try:
        merged = OmegaConf.merge(OmegaConf.structured(Whole), OmegaConf.create(text), OmegaConf.from_dotlist(words))
    except (OmegaConfBaseException, YAMLError, TypeError):
        return None
    return flatten(OmegaConf.to_container(merged))


@pytest.mark.parametrize("name", ["size", "rate", "on", "name", "items", "extra", "extra.b", "size.deep", "other"])
def test_an_argument_is_merged_as_omegaconf_merges_it(name):
    for text in VALUES:
        word = f"part.{name}={text}"
        assert ours(opened('"' + word.replace("$", r"\$") + '"')) == theirs([word]), word


@pytest.mark.parametrize("text", ["part: {}", "part: 3", "part:", "part.size: 3", "part: {size: '4', rate: 1}", "x: 1"])
def test_a_file_is_merged_as_omegaconf_merges_it(text):
    assert ours(opened(), text) == theirs([], text)


@pytest.mark.parametrize("name", ["plain", "two words", "1e-6", "no", "null", "", "a: b", "[x", "it's", "#1", "é"])
@pytest.mark.parametrize("words", [(), ("part.name=old",), ("'part={name: old}'",), ("part.name",)])
def test_an_edit_is_read_back_by_omegaconf(words, name):
    edited = with_setting(layers(opened(*words)), "part.name", name)
    assert theirs([word.text for word in edited.words[2:]])["part.name"] == name


def test_what_only_running_could_tell_is_unknown_and_no_fault():
    assert isinstance(ours(opened("part.size=$(nproc)", "$(more)"))["part.size"], Unknown)


def test_a_key_given_twice_is_remarked_on():
    (finding,) = Settings.of(layers(opened("seed=1", "seed=2")), {}, None).layer(DotList).findings()
    assert (finding.id, finding.title) == ("duplicate-key", "seed is given twice: 1, then 2")
