import pytest

from rltui.trainers.config import Config, Origin, Unknown
from rltui.trainers.spelling import closest_key, unknown_key

KNOWN = ["actor.batch_size", "critic.batch_size", "actor.optim.lr", "profiler.enable"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("critic.batch_szie", "critic.batch_size"),
        ("acter.batch-size", "actor.batch_size"),
        ("actor.lr", "actor.optim.lr"),
        ("judge.enable", None),
        ("actor.zebra", None),
    ],
)
def test_the_closest_key_is_a_similar_name_in_a_similar_section(written, meant):
    assert closest_key(written, KNOWN) == meant


def test_the_fix_carries_the_value_to_the_right_name():
    config = Config({"actor.lr": 0.1}, {"actor.lr": Origin("train.sh", 3)})
    finding = unknown_key("actor.lr", config, KNOWN, trainer="verl")
    assert (finding.line, finding.fixes[0].set, finding.fixes[0].unset) == (3, {"actor.optim.lr": 0.1}, ("actor.lr",))


@pytest.mark.parametrize(
    "config",
    [Config({"actor.lr": Unknown("$LR")}), Config({"actor.lr": 0.1}, {"actor.optim.lr": Origin("train.sh", 3)})],
)
def test_no_fix_overwrites_a_value_or_freezes_an_unknown_one(config):
    assert not any(fix.set for fix in unknown_key("actor.lr", config, KNOWN, trainer="verl").fixes)
