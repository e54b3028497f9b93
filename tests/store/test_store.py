import json

import pytest

from rltui.findings import InputError
from rltui.store.folders import config_folder, state_folder
from rltui.store.peaks import Measurement, measured_peaks, real_lengths, record_measurement
from rltui.store.settings import Settings, change_settings, load_settings, settings_path
from rltui.workload.estimate import MeasuredPeak
from rltui.workload.roles import RealLengths


def write_settings(data):
    config_folder().mkdir(parents=True)
    settings_path().write_bytes(data)


def test_a_relative_xdg_folder_is_ignored(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_STATE_HOME", "relative")
    assert state_folder() == tmp_path / ".local/state/rltui"


def test_changing_one_setting_keeps_the_rest():
    assert load_settings() == Settings()
    write_settings('\ufeff{"notify_command": "mail me",\r\n "from_a_later_release": 1}'.encode())
    change_settings(theme="light")
    assert load_settings() == Settings(theme="light", notify_command="mail me")
    assert json.loads(settings_path().read_text())["from_a_later_release"] == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"{", "line 1"), (b"[]", "one JSON object"), (b'{"version": 2}', "Upgrade"), (b'{"bell": "no"}', "bell must")],
)
def test_damaged_settings_are_named_and_left_alone(data, cause):
    write_settings(data)
    with pytest.raises(InputError, match=cause):
        load_settings()
    assert settings_path().read_bytes() == data


def test_measurements_are_found_by_trainer_model_and_gpu_newest_first():
    peaks = [MeasuredPeak("a", 60, 55), MeasuredPeak("b", 79, 70, lower_bound=True)]
    lengths = RealLengths("run a", response_mean=900)
    record_measurement(Measurement("a", 1, "verl", "qwen", "H100", ("gsm8k",), peaks[0], lengths))
    record_measurement(Measurement("b", 2, "verl", "qwen", "H100", ("math",), peaks[1]))
    record_measurement(Measurement("c", 3, "verl", "qwen", "A100", (), MeasuredPeak("c", 1, 1)))
    (state_folder() / "peaks/half.json").write_text('{"version": 1, "run_')
    assert measured_peaks("verl", "qwen", "H100") == (peaks[1], peaks[0])
    assert measured_peaks("trl", "qwen", "H100") == ()
    assert real_lengths("verl", "qwen", ["gsm8k"]) == lengths
    assert real_lengths("verl", "qwen", ["math"]) is None
