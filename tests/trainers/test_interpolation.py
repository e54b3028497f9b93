from omegaconf import OmegaConf

from rltui.launchfile.yaml.yamlfile import flatten
from rltui.trainers.config import Unknown
from rltui.trainers.interpolation import interpolate


def test_resolves_as_omegaconf_does(monkeypatch):
    monkeypatch.setenv("RLTUI_TEST_N", "4")
    config = {
        "a": {"n": 2, "same": "${.n}", "deep": {"up": "${..same}"}, "items": [1, "${a.n}"]},
        "text": "run-${a.n}-${a.deep.up}",
        "section": "${a}",
        "through": "${section.deep.up}",
        "item": "${a.items[1]}",
        "select": [
            "${oc.select:a.n,9}",
            "${oc.select:no.key,null}",
            "${oc.select:no,${a.n}}",
            "${oc.select:no,[1, 2]}",
        ],
        "env": ["${oc.env:RLTUI_TEST_N}", "${oc.decode:${oc.env:RLTUI_TEST_N}}", "${oc.env:RLTUI_NO,5}"],
        "escaped": r"\${a.n}",
    }
    expected = OmegaConf.to_container(OmegaConf.create(config), resolve=True)
    assert interpolate(flatten(config), {"RLTUI_TEST_N": "4"}) == flatten(expected)


def test_uses_the_trainers_resolvers():
    assert interpolate({"a": 2, "b": "${mul:${a}, 3}"}, resolvers={"mul": lambda x, y: x * y})["b"] == 6


def test_what_cannot_be_resolved_is_unknown():
    doubling = {f"k{n + 1}": f"${{k{n}}}${{k{n}}}" for n in range(60)}
    values = {"a": "${b}", "b": "${a}", "c": "${now:%H}", "d": Unknown("$X", ("X",)), "e": "x${d}", "k0": "x"}
    resolved = interpolate(values | doubling)
    assert all(isinstance(resolved[key], Unknown) for key in ("a", "b", "c", "k60"))
    assert resolved["e"] == Unknown("x${d}", ("X",))


def test_arguments_are_read_by_omegaconfs_grammar_not_hydras(monkeypatch):
    monkeypatch.setenv("RLTUI_TEST_LIST", "[1, {a: 2}, b c]")
    config = {
        "decoded": "${oc.decode:${oc.env:RLTUI_TEST_LIST}}",
        "words": "${oc.select:absent,two words}",
        "nested": "${oc.select:absent,[[1, 2], [null]]}",
    }
    expected = OmegaConf.to_container(OmegaConf.create(config), resolve=True)
    assert interpolate(config, {"RLTUI_TEST_LIST": "[1, {a: 2}, b c]"}) == expected
    assert isinstance(interpolate({"bad": "${oc.decode:'range(1, 3)'}"})["bad"], Unknown)


def test_a_section_is_read_anew_when_its_values_or_keys_change():
    configs = ({"a.x": 1}, {"a.x": 2}, {"a.x": 2, "a.y": 3}, {})
    copies = [interpolate({**config, "b": "${oc.select:a,null}"}) for config in configs]
    assert [{key: copy[key] for key in copy if key[0] == "b"} for copy in copies] == [
        {"b.x": 1},
        {"b.x": 2},
        {"b.x": 2, "b.y": 3},
        {"b": None},
    ]
