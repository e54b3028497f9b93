import pytest

from tests.launchfile.scripts import Bash


@pytest.fixture
def bash(tmp_path):
    return Bash(tmp_path.resolve())
