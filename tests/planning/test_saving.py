import pytest

from rltui.findings import Fix
from rltui.planning.request import PlanRequest
from rltui.planning.saving import ChangedMeanwhileError
from rltui.planning.workbench import Workbench
from tests.servers.sshd import sshd, sshd_server  # noqa: F401


@pytest.mark.usefixtures("sshd")
def test_a_script_here_and_its_config_over_ssh_are_saved_together_or_not_at_all(tmp_path):
    script, config = tmp_path / "here/train.sh", tmp_path / "there/c.yaml"
    for path, text in ((script, "trl grpo --config c.yaml --seed 1\n"), (config, "save_steps: 1\n")):
        path.parent.mkdir()
        path.write_text(text)
    workbench = Workbench(PlanRequest(str(script), host="box", workdir=str(config.parent), gpus="8xH100"))
    workbench.apply(Fix("", set={"seed": 2, "save_steps": 2}))
    config.write_text("save_steps: 1  # theirs\n")
    with pytest.raises(ChangedMeanwhileError, match=r"c\.yaml"):
        workbench.save()
    assert "--seed 1" in script.read_text()
    workbench.reload()
    assert workbench.save() == [str(script), str(config)]
    assert ("--seed 2" in script.read_text(), config.read_text()) == (True, "save_steps: 2  # theirs\n")
