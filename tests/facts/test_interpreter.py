import json
import sys
from importlib.metadata import version

import pytest

from rltui.facts.interpreter import named_interpreter
from rltui.findings import InputError
from rltui.hosts.local import LocalHost
from tests.planning.launches import write_environment


def read(python, **environment):
    return named_interpreter(LocalHost(), str(python), "/", environment)


def test_this_interpreters_versions_equal_what_it_reports_itself():
    versions = read(sys.executable).versions
    assert {name: versions[name] for name in ("textual", "nvidia-ml-py", "pyyaml")} == {
        name: version(name) for name in ("textual", "nvidia-ml-py", "pyyaml")
    }


def test_versions_are_read_without_starting_the_interpreter(tmp_path):
    python = write_environment(tmp_path, torch="2.6.0+cu124", flash_attn="2.7.4.post1")
    assert read(python).versions == {"torch": "2.6.0+cu124", "flash-attn": "2.7.4.post1"}
    assert not (tmp_path / "started").exists()


def test_an_interpreter_is_found_on_the_path_by_its_folder_or_by_its_conda_name(tmp_path):
    prefix = tmp_path / "miniconda3/envs/rl"
    write_environment(prefix, ray="2.40.0")
    (prefix / "pyvenv.cfg").unlink()
    for found in (read("python3", PATH=str(prefix / "bin")), read(prefix), read("conda:rl", HOME=str(tmp_path))):
        assert found.versions == {"ray": "2.40.0"}


def test_an_editable_install_leads_to_its_checkout(tmp_path):
    python = write_environment(tmp_path / "env", verl="0.4.1")
    origin = {"url": "file:///code/my%20verl", "dir_info": {"editable": True}}
    next((tmp_path / "env").rglob("*.dist-info")).joinpath("direct_url.json").write_text(json.dumps(origin))
    assert read(python).folders[0] == "/code/my verl"


def test_a_missing_interpreter_is_refused(tmp_path):
    with pytest.raises(InputError, match="No Python"):
        read(tmp_path / "python")
