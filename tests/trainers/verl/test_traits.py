import re

from rltui.trainers.verl import VERL
from rltui.trainers.verl.releases import RELEASES, SEARCH_R1_RELEASES
from rltui.trainers.verl.traits import MARKERS
from tests.trainers.verl.jobs import ACTOR, job, verdicts
from tests.trainers.verl.test_checkouts import checkout

CLASSES = {
    "utils/config.py": "omega_conf_to_dataclass(config.actor_rollout_ref.actor)\n",
    "base_config.py": "import collections\nclass BaseConfig(collections.abc.Mapping):\n    _target_: str = ''\n",
    "workers/mixins.py": "from ..base_config import BaseConfig\nclass Shaped(BaseConfig):\n    bonus: float = 0\n",
    "workers/config/actor.py": "from verl.workers.mixins import Shaped\nclass ActorConfig(Shaped):\n    own: int = 1\n",
}


def test_every_trait_that_is_asked_for_has_a_marker():
    source = "".join(path.read_text() for path in VERL.folder.rglob("*.py"))
    asked = set(re.findall(r'(?:\.has\(|without=)"([^"]+)"', source))
    assert len(asked) > 40
    assert asked <= MARKERS.keys()


def test_every_marker_but_that_of_a_forks_resolvers_is_in_a_bundled_release():
    unmet = {trait for trait in MARKERS if not (RELEASES.having(trait) or SEARCH_R1_RELEASES.having(trait))}
    assert unmet == {"registers-resolvers"}


def test_a_forks_config_class_has_the_fields_that_it_inherits_from_any_module(tmp_path):
    folders = checkout(tmp_path)
    for name, text in CLASSES.items():
        (tmp_path / "verl" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "verl" / name).write_text(text)
    config = tmp_path / "verl/trainer/config/ppo_trainer.yaml"
    config.write_text(config.read_text().replace("  actor:\n", "  actor:\n    _target_: verl.ActorConfig\n"))
    assert verdicts(job(None, {f"+{ACTOR}.bonus": 1, f"+{ACTOR}.own": 2}, folders=folders)) == {}
    assert verdicts(job(None, {f"+{ACTOR}.malus": 1}, folders=folders)) == {"unknown-key": "error"}
