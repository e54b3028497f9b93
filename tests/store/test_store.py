import json

import pytest

from rltui.findings import InputError
from rltui.store.folders import config_folder, state_folder
from rltui.store.settings import UserSettings, change_settings, load_settings, settings_path


def write_settings(data):
    config_folder().mkdir(parents=True)
    settings_path().write_bytes(data)


def test_a_relative_xdg_folder_is_ignored(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_STATE_HOME", "relative")
    assert state_folder() == tmp_path / ".local/state/rltui"


def test_changing_one_setting_keeps_the_rest():
    assert load_settings() == UserSettings()
    write_settings('\ufeff{"notify_command": "mail me",\r\n "from_a_later_release": 1}'.encode())
    change_settings(theme="light")
    assert load_settings() == UserSettings(theme="light", notify_command="mail me")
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
