from pprint import pformat

import pytest

from rltui.launchfile.from_log.printed_config import printed_settings

CONFIG = {
    "a": {"control": {"coef": 0.001, "kind": "fixed"}, "empty": {}, "files": ["x", "y"]},
    "b": {"n": 2},
    "c": None,
}
SETTINGS = {
    "a.control.coef": 0.001,
    "a.control.kind": "fixed",
    "a.empty": {},
    "a.files": ["x", "y"],
    "b.n": 2,
    "c": None,
}


@pytest.mark.parametrize("width", [20, 40, 60, 100, 200])
def test_every_value_is_read_however_many_share_a_line(width):
    assert dict(printed_settings(pformat(CONFIG, width=width))) == SETTINGS
