import pytest

from rltui.launchfile.opening import open_launch
from rltui.launchfile.uses import Uses


def uses(text, files=None):
    held = {f"/job/{name}": text.encode() for name, text in (files or {}).items()}
    script = f"#!/bin/bash\n{text}\n".encode()
    launch = open_launch("/job/train.sh", script, cwd="/job", read=held.get, environment={"KEY": "7"})
    return Uses(launch.attach("config.yaml"))


@pytest.mark.parametrize(
    ("text", "files"),
    [
        ("python train.py --key $KEY", None),
        ("export KEY=${KEY:-none}", None),
        ("export KEY", None),
        ('python train.py || curl "$KEY"', None),
        ("trap 'notify $KEY' EXIT", None),
        ("bash -c 'login $KEY'", None),
        ("python train.py 'key=${oc.env:KEY}'", None),
        ("python train.py $((KEY * 2))", None),
        ('name=KEY; python train.py "${!name}"', None),
        ("if has-gpu; then KEY=1; fi; python train.py $KEY", None),
        ('echo "#$KEY" | login', None),
        ("source env.sh", {"env.sh": "login $KEY"}),
        ("python train.py", {"config.yaml": "key: ${oc.env:KEY}"}),
    ],
)
def test_a_variable_that_the_job_may_read_is_used(text, files):
    assert uses(text, files).variables() == {"KEY"}


@pytest.mark.parametrize(
    ("text", "files"),
    [
        ("# login $KEY\npython train.py", None),
        ("python train.py  # was: --key $KEY", None),
        ("echo 'set $KEY first'; echo \"or \\$KEY\"", None),
        ("export KEY=own\npython train.py $KEY", None),
        ("KEY=own python train.py", None),
        ("python train.py $KEY_FILE", None),
        ("source env.sh", {"env.sh": "# $KEY"}),
        ("python train.py", {"config.yaml": "key: none  # ${oc.env:KEY}"}),
    ],
)
def test_a_variable_that_is_only_mentioned_or_is_overwritten_is_not_used(text, files):
    assert uses(text, files).variables() == set()


@pytest.mark.parametrize(
    ("text", "is_used"),
    [
        ("set -a; . ./.env", True),
        ('source "$(dirname "$0")/.env"', True),
        ("export $(grep -v '^#' .env | xargs)", True),
        ("while read -r line; do export $line; done <.env", True),
        ("uv run --env-file=.env train.py", True),
        ("python src/loads.py", True),
        ("python train.py  # source .env", False),
        ("echo 'see .env'; python train.py", False),
    ],
)
def test_whether_a_file_of_variables_is_used(text, is_used):
    files = {".env": "A=1", "train.py": "# no dotenv", "src/loads.py": "from dotenv import load_dotenv"}
    assert ("/job/.env" in uses(text, files).paths()) == is_used
