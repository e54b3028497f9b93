from rltui.trainers.config import Unknown
from tests.trainers.trl.launches import open_files

START = "python -m skyrl_train.entrypoints.main_base"


def test_a_default_under_home_is_known_where_the_job_runs_here(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (path,) = open_files(tmp_path, {"train.sh": START}, gpus=None).plan.config.values["data.val_data"]
    assert path.startswith(f"{tmp_path}/data/")


def test_it_is_unknown_in_a_container(tmp_path):
    plan = open_files(tmp_path, {"train.sh": f"docker run image {START}"}, gpus=None).plan
    assert isinstance(plan.config.values["data.val_data"], Unknown)
