import re

from tests.cli.driving import rltui, rltui_json


def test_the_demo_goes_round_the_loop_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = rltui("demo")
    assert done.returncode == 0, done.stdout + done.stderr
    plan, first, fix, second = re.split(r"^== \d\. ", done.stdout, flags=re.MULTILINE)[1:]
    assert "error: The update needs about" in plan
    assert "CUDA out of memory" in first
    assert "failed, exit code 0" in first
    assert re.search(r"^\+ +actor_rollout_ref.model.use_fused_kernels=True", fix, re.MULTILINE)
    assert "step 30 of 30" in second
    assert "finished, exit code 0" in second
    assert rltui_json("runs")[0]["runs"] == []
    assert list(tmp_path.iterdir()) == []
