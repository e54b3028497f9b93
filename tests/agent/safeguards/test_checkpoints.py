import pytest

from rltui.agent.safeguards.checkpoints import latest_step

STATE = ("trainer_state.json",)


def make(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return str(root)


@pytest.mark.parametrize(
    "cut", [{"model.safetensors": "x"}, {"trainer_state.json": ""}, {"trainer_state.json": '{"global_step": 1'}]
)
def test_a_checkpoint_without_all_of_its_last_file_does_not_count(tmp_path, cut):
    files = {f"checkpoint-100/{name}": text for name, text in cut.items()}
    assert latest_step(make(tmp_path, files), "checkpoint-*", None, STATE) is None
    assert latest_step(make(tmp_path, {"checkpoint-50/trainer_state.json": "{}"}), "checkpoint-*", None, STATE) == 50


@pytest.mark.parametrize(("marker", "step"), [("20\n", 20), ("global_step20", 20), ("", None), ("global_step10", None)])
def test_a_marker_counts_by_number_or_name_if_its_checkpoint_is_there(tmp_path, marker, step):
    folder = make(tmp_path, {"latest": marker, "global_step20/weights": "x", "global_step40/weights": "x"})
    assert latest_step(folder, "global_step*", "latest") == step


def test_a_marked_checkpoint_whose_weights_were_pruned_does_not_count(tmp_path):
    folder = make(tmp_path, {"latest": "20", "step_20/data.pt": "x", "step_40/actor/model.pt": "x"})
    assert latest_step(folder, "step_*", "latest", ("actor",)) is None
