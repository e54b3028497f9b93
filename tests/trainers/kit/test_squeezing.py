"""How source is quoted and wrapped never decides which traits it has."""

import ast
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from rltui.trainers.kit.squeezing import holds, squeeze
from rltui.trainers.kit.traits import find_traits
from rltui.trainers.trl.releases import table
from rltui.trainers.trl.traits import describe, traits_in, traits_of
from rltui.trainers.verl.traits import MARKERS

ONE_LINE = 'if rows % self.n != 0: raise ValueError(f"rows ({rows}) must be divisible by n", code)\n'


@pytest.mark.parametrize(
    "source",
    [
        "if rows%self.n!=0:\n\traise ValueError(f'`rows` ({rows}) must be divisible by `n`', code)",
        'if (\n  rows % self.n != 0  # don\'t (\n):\n  raise ValueError(\n  f"rows ({rows}) must "\n  "be divisible by n",\n  code,\n)',  # noqa: E501
        'if rows % self.n \\\n != 0:\n  """Why."""\n  raise ValueError(f"""rows ({rows})\n must be\\n divisible by \\"n\\"""", code)',  # noqa: E501
    ],
)
def test_every_layout_of_the_same_code_squeezes_alike(source):
    assert squeeze(source) == squeeze(ONE_LINE)


def test_what_changes_the_meaning_is_kept():
    assert squeeze("a % (b * c)") != squeeze("a % b * c")
    assert holds(squeeze("tag = '#'; check()"), r"check\(\)")
    assert not holds(squeeze('def f():\n    """Calls check()."""\n    # check()\n'), r"check\(\)")


def relaid(source):
    """As another formatter would write it, with other marks round the names in its messages."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value:
            node.value = re.sub(r"`?\b(\w+_\w+)\b`?", r"'\1'", node.value).replace(" ", "  ")
    return ast.unparse(tree)


@pytest.mark.skipif(find_spec("trl") is None, reason="needs TRL's source")
def test_the_installed_trl_has_its_tables_traits_however_it_is_laid_out():
    from importlib.metadata import version

    root = Path(find_spec("trl").origin).parents[1]

    def read(path):
        return relaid((root / path).read_text()) if (root / path).exists() else None

    found = traits_of(describe(read, "grpo"), "grpo")
    assert {"checks_train_batch", "checks_eval_batch"} <= found
    assert found == traits_of(table("trl").at(version("trl")), "grpo")


def test_trls_batch_checks_are_told_from_their_code_whatever_they_say():
    check = "if self.generation_batch_size % self.num_generations != 0:\n    raise ValueError('ragged groups')\n"
    assert traits_in(check) == ["checks_train_batch"]
    assert traits_in('size = field(help="The batch must be evenly divisible by this value.")') == []


def test_verls_traits_survive_wrapping():
    wrapped = "if (\n    self.mode\n    == '''sync'''\n):\n    raise ValueError\n"
    assert find_traits(MARKERS, {"verl/workers/config/rollout.py": wrapped}.get).keys() == {"refuses-sync-mode"}
