"""Random configs and overrides, composed by rltui and by real Hydra."""

import random
import shlex
import warnings
from dataclasses import replace

import hydra
import pytest
import yaml
from omegaconf import OmegaConf

from rltui.launchfile.yaml.yamlfile import flatten
from rltui.trainers.verl import VERL
from tests.trainers.verl.jobs import GRPO, fixed, job_of, opened, script
from tests.trainers.verl.test_composition import by_rltui

GROUPS = ("g", "h", "g/s", "exp")
OPTIONS = ("a", "b")
PLACES = ("", "", "", "", "@top", "@_global_", "@_here_", "@deep.er")
HEADERS = ("", "", "", "# @package _global_\n", "\n# @package moved\n", "# Licence.\n# @package _global_\n")
MAIN = {
    "size": 4,
    "nothing": None,
    "needed": "???",
    "items": [1, {"k": 2}],
    "empty": {},
    "sec": {"x": 1, "on": True, "in": {"y": 2}},
    "copy": "${sec.x}",
}
KEYS = "size nothing needed items items.0 items.1.k items.1.new items.5 items.x empty empty.a sec sec.x sec.on sec.in"
KEYS += " sec.in.y sec.new copy new new.a size.a g.v hydra.nope hydra.run.dir hydra.run.nope size@top"
VALUES = "1 4 True False null text [3] {x:5} {new:5} {} ${size} ${sec.nope} ${.size} ${eval:1+1} ${oc.select:nope,3}"
VALUES += " range(1,3) 1,2 ${items[1].k} ${sec.in.y}"


def defaults_of(rng, groups, lead, most):
    entries = []
    for group in rng.sample(groups, rng.randint(0, min(most, len(groups)))):
        head, option = lead + group + rng.choice(PLACES), rng.choice(OPTIONS)
        usual = [{head: option}] * 6
        path = f"{lead}{group}/{option}{rng.choice(PLACES)}"
        entries.append(rng.choice([*usual, {head: None}, {head: list(OPTIONS)}, {f"optional {head}": "c"}, path]))
    if rng.random() < 0.6:
        entries.insert(rng.randint(0, len(entries)), "_self_")
    return entries


def write_config(rng, folder):
    files = {"main": ("", {"defaults": defaults_of(rng, GROUPS, "", 4), **MAIN})}
    for group in GROUPS:
        for option in OPTIONS:
            body = {"v": f"{group}-{option}", f"from_{option}": 1, "shape": rng.choice([None, 1, {option: 1}, "???"])}
            header, inner = rng.choice(HEADERS), {"g": ["s"], "h": ["/g/s"]}.get(group, [])
            defaults = defaults_of(rng, inner, "", 1)
            if group == "exp":
                header = "# @package _global_\n"
                defaults += [{f"override /{rng.choice(GROUPS[:3])}": rng.choice(OPTIONS)}] * (rng.random() < 0.6)
            files[f"{group}/{option}"] = header, ({"defaults": defaults} if defaults else {}) | body
    for name, (header, body) in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.yaml").write_text(header + yaml.safe_dump(body, sort_keys=False))


def group_override(rng):
    group = rng.choice(GROUPS) + rng.choice(["", "", "", "", "@top"])
    prefix, option = rng.choice(["", "", "", "+", "+", "++", "~"]), rng.choice([*OPTIONS * 4, "[a,b]", "nope", "null"])
    return f"~{group}" if prefix == "~" and rng.random() < 0.6 else f"{prefix}{group}={option}"


def value_override(rng):
    prefix, key = rng.choice(["", "", "", "+", "++", "++", "~"]), rng.choice(KEYS.split())
    if key.startswith("hydra."):
        return f"{key}=x"
    return f"~{key}" if prefix == "~" and rng.random() < 0.5 else f"{prefix}{key}={rng.choice(VALUES.split())}"


def by_hydra(folder, overrides):
    with warnings.catch_warnings(), hydra.initialize_config_dir(str(folder), version_base=None):
        warnings.simplefilter("ignore")
        try:
            return flatten(OmegaConf.to_container(hydra.compose("main", overrides), resolve=True))
        except Exception as error:  # Its refusals are of a dozen classes.
            return error


def disagreement(seed, folder):
    rng = random.Random(seed)
    write_config(rng, folder)
    about_groups = seed % 2
    if not about_groups:
        (folder / "main.yaml").write_text(yaml.safe_dump({"defaults": [{"g": "a"}, "_self_"], **MAIN}))
    overrides = [(group_override if about_groups else value_override)(rng) for _ in range(rng.choice([0, 1, 1, 1, 2]))]
    overrides += [] if about_groups or overrides else [value_override(rng)]
    expected, planned = by_hydra(folder, overrides), by_rltui(folder, "main", overrides)
    errors = [finding.title for finding in VERL.check_keys(planned) if finding.severity == "error"]
    if isinstance(expected, Exception):
        return None if errors else f"{overrides}: no error, but Hydra says {expected!r}"
    if errors or planned.config.values != expected:
        values = planned.config.values
        differing = {key: (values.get(key), expected.get(key)) for key in {*values, *expected}}
        return f"{overrides}: {errors or {key: pair for key, pair in differing.items() if pair[0] != pair[1]}}"
    return None


@pytest.mark.parametrize("seed", [*range(50), 62, 146, 203, 716])
def test_rltui_composes_what_hydra_does_and_refuses_what_it_refuses(seed, tmp_path):
    assert disagreement(seed, tmp_path) is None


def of_verl(*words, version="0.9.1"):
    planned = job_of(opened(f"{script(GRPO).rstrip()} {shlex.join(words)}\n"), version)
    return planned, [finding for finding in VERL.check_keys(planned) if finding.severity != "info"]


@pytest.mark.parametrize(
    ("word", "said"),
    [
        ("+model_engine=megatron", "adds a group that is there"),
        ("++model_engine=megatron", "is refused"),
        ("model_engine=megatorn", "has no option megatorn"),
        ("rollout=rollout", "rollout@actor_rollout_ref.rollout"),
        ("~data.shuffle=False", "only if it is False"),
        ("trainer.logger.5=x", "has no item 5"),
        ("hydra.nope=1", "no hydra.nope"),
        ("trainer.experiment_name=range(1,3)", "--multirun"),
        ("trainer.total_epochs=${data.max_promt_length}", "which is no key"),
        ("trainer.experiment_name=${eval:1+1}", "no resolver"),
    ],
)
def test_a_refusal_of_verls_own_config_is_one_error_whose_fixes_cure_it(word, said):
    planned, (finding,) = of_verl(word)
    assert finding.severity == "error"
    assert said in f"{finding.title} {finding.cause}"
    for fix in finding.fixes:
        edited = replace(planned, launch=planned.launch.with_edits(fix.edits))
        assert not list(VERL.check_keys(fixed(edited, fix)))


@pytest.mark.parametrize(
    "words",
    [
        "model_engine=megatron",
        "-m trainer.total_epochs=range(1,3)",
        "hydra.mode=MULTIRUN trainer.total_epochs=1,2",
        "trainer.total_epochs=int(2.0) +hydra.mine=1 hydra.mine=2 hydra/job_logging=disabled",
        "trainer.experiment_name=${now:%H}-${oc.env:WHO} +mine=${oc.select:nope,1}",
        "+a.b=1 ~a +a.b=2",
    ],
)
def test_what_hydra_takes_is_no_error(words):
    assert [finding.title for finding in of_verl(*words.split())[1] if finding.severity == "error"] == []


def test_an_option_that_a_fork_or_a_search_path_may_have_is_a_warning():
    for words, version in ((), None), (("hydra.searchpath=[pkg://mine]",), "0.9.1"):
        assert [finding.severity for finding in of_verl("model_engine=mine", *words, version=version)[1]] == ["warning"]


def test_a_key_written_twice_in_a_file_is_an_error_at_its_line(tmp_path):
    (tmp_path / "main.yaml").write_text("base: &base {x: 1}\nsec:\n  <<: *base\n  x: 2\n  y: 1\n  y: 2\n")
    assert "duplicate key y" in str(by_hydra(tmp_path, []))
    (finding,) = VERL.check_keys(by_rltui(tmp_path, "main", []))
    assert (finding.severity, finding.title, finding.line) == ("error", "y is written twice in main.yaml", 6)


def test_a_config_of_its_own_may_have_a_key_named_like_one_of_verls_groups(tmp_path):
    (tmp_path / "main.yaml").write_text("model: small\n")
    planned = by_rltui(tmp_path, "main", ["model=large"])
    assert (planned.config.values, list(VERL.check_keys(planned))) == ({"model": "large"}, [])
