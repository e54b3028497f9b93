import pytest

from rltui.facts.nearby import copy_example, example_names, launch_scripts
from rltui.findings import InputError
from tests.planning.launches import write_script


def test_only_scripts_that_launch_a_trainer_are_offered_shallowest_first(tmp_path):
    for folder in ("a/b", ".hidden", "wandb"):
        (tmp_path / folder).mkdir(parents=True)
        write_script(tmp_path / folder)
    write_script(tmp_path, name="z.sh")
    (tmp_path / "install.sh").write_text("pip install verl\n")
    assert launch_scripts(tmp_path) == [tmp_path / "z.sh", tmp_path / "a/b/train.sh"]


def test_copying_an_example_again_keeps_the_users_edits(tmp_path):
    script = copy_example(example_names()[0], tmp_path)
    script.write_text("edited")
    assert copy_example(example_names()[0], tmp_path).read_text() == "edited"


def test_an_unknown_example_lists_the_real_ones(tmp_path):
    with pytest.raises(InputError, match=r"Choose from .*verl"):
        copy_example("../verl", tmp_path)
