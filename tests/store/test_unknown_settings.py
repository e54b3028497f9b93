from rltui.store.settings import UserSettings, load_settings, unknown_settings
from tests.store.test_store import write_settings


def test_an_unknown_setting_gets_its_nearest_name_and_the_rest_still_hold():
    write_settings(b'{"version": 1, "notify_comand": "mail me", "Stall-Minutes": 3, "zzz": 1, "bell": false}')
    misspelt, miswritten, foreign = unknown_settings()
    assert '"notify_comand" is no setting, and is ignored. Did you mean notify_command?' in misspelt
    assert "Did you mean stall_minutes?" in miswritten
    assert "The settings are theme, bell," in foreign
    assert load_settings() == UserSettings(bell=False)


def test_a_stall_may_be_part_of_a_minute():
    write_settings(b'{"version": 1, "stall_minutes": 0.5}')
    assert load_settings().stall_minutes == 0.5
