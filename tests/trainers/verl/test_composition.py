"""Real Hydra is the oracle for composing files, and for which overrides are refused."""

import hydra
import pytest
from omegaconf import OmegaConf

from rltui.launchfile.yaml.yamlfile import flatten
from tests.trainers.verl.jobs import errors, job_of, opened

FILES = {
    "main.yaml": """
defaults:
  - engine: dp
  - actor@roles.actor: ${engine}_actor
  - data
  - optional extras: absent
  - _self_
size: 4
nothing: null
needed: ???
options: {}
items: [1, 2]
roles:
  actor: {lr: 1e-6}
""",
    "first.yaml": "defaults: [_self_, main]\nsize: 9\nown: 1\n",
    "swapped.yaml": "defaults:\n  - main\n  - override engine: sharded\nnothing: {now: 1}\nsize: ???\n",
    "data.yaml": "rows: ${size}\n",
    "engine/dp.yaml": "# @package _global_\nengine: dp\n",
    "engine/sharded.yaml": "# @package _global_\nengine: sharded\n",
    "actor/base.yaml": "lr: 1\nmicro: ${oc.select:size,1}\n",
    "actor/dp_actor.yaml": "defaults:\n  - ../optim@optim: [adam, decay]\n  - base\n  - _self_\nkind: dp\n",
    "actor/sharded_actor.yaml": "defaults: [base]\nkind: sharded\ncopy: ${.micro}\n",
    "optim/adam.yaml": "beta: 0.9\n",
    "optim/decay.yaml": "decay: 0.1\n",
    "extras/verbose.yaml": "loud: true\n",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("config")
    for name, text in FILES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    return root


def by_hydra(folder, name, overrides):
    with hydra.initialize_config_dir(str(folder), version_base=None):
        try:
            return flatten(OmegaConf.to_container(hydra.compose(name, overrides), resolve=True))
        except hydra.errors.ConfigCompositionException:
            return None


def by_rltui(folder, name, overrides):
    words = " ".join(f"'{word}'" for word in overrides)
    return job_of(opened(f"python -m verl.trainer.main_ppo -cp {folder} -cn {name} {words}\n"), "0.9.0")


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("main", []),
        ("main", ["engine=sharded", "size=2"]),
        ("main", ["actor@roles.actor=sharded_actor"]),
        ("main", ["extras=verbose"]),
        ("main", ["+optim@spare=adam"]),
        ("first", []),
        ("swapped", []),
        ("swapped", ["engine=dp"]),
    ],
)
def test_defaults_lists_compose_as_in_hydra(folder, name, overrides):
    assert by_rltui(folder, name, overrides).config.values == by_hydra(folder, name, overrides)


@pytest.mark.parametrize(
    "overrides",
    [
        "size=5",
        "+size=5",
        "++size=5",
        "new=1",
        "+new=1",
        "++new=1",
        "+new=1 new=2",
        "+new={a:1} new.a=2",
        "+nothing=1",
        "+needed=1",
        "+items=[3]",
        "items.0=3",
        "options.a=1",
        "+options.a=1",
        "options={a:1}",
        "+options={a:1}",
        "nothing={a:1}",
        "nothing.a=1",
        "roles.actor={lr:2}",
        "roles.actor={new:2}",
        "roles.actor.optim=null",
        "~size",
        "~new",
        "~items +items=3",
        "~roles.actor.lr +roles.actor.lr=3",
        "~roles.actor.lr roles.actor.lr=3",
        "hydra.run.dir=/tmp/x",
    ],
)
def test_an_override_is_an_error_exactly_when_hydra_refuses_it(folder, overrides):
    words = [*overrides.split(), "rows=1", "roles.actor.micro=1"]
    assert bool(errors(by_rltui(folder, "main", words))) == (by_hydra(folder, "main", words) is None)
