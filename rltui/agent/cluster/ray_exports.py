"""Runs as `sitecustomize` in the Pythons that a script starts under --ray, and gives its exports to the workers.

A worker gets its node's environment and the job's runtime environment, but nothing of the driver's. Ray hands the
runtime environment to the driver in a variable, so what the script has exported by then is added to that.

This file is sent as text, and must run on whichever Python the cluster has.
"""

import importlib
import json
import os
import re
import sys
from contextlib import suppress

JOB_CONFIG = "RAY_JOB_CONFIG_JSON_ENV_VAR"
OF_ONE_PROCESS = re.compile(
    r"_|PWD|OLDPWD|SHLVL|BASH_.*|RLTUI_.*|HOSTNAME|\w*HOST_IP|(?:LOCAL_|NODE_)?RANK|\w+_VISIBLE_DEVICES"
    r"|RAY_(?:ADDRESS|AUTH_\w+|JOB_CONFIG_JSON_ENV_VAR)"
)


def _take_over(folder: str) -> None:
    """Removes the means by which this file was reached, since trainers copy their environment to other nodes."""
    sys.path[:] = [place for place in sys.path if place != folder]
    places = [place for place in os.environ.pop("PYTHONPATH", "").split(":") if place != folder]
    if any(places):
        os.environ["PYTHONPATH"] = ":".join(places)
    if os.environ.get("BASH_ENV", "").startswith(folder):
        del os.environ["BASH_ENV"]
        if os.environ.get("RLTUI_BASH_ENV"):
            os.environ["BASH_ENV"] = os.environ["RLTUI_BASH_ENV"]


def _forward(folder: str) -> None:
    with open(os.path.join(folder, "environment"), "rb") as file:
        at_start = set(os.fsdecode(file.read()).split("\0"))
    config = json.loads(os.environ[JOB_CONFIG])
    sent = config["runtime_env"].get("env_vars", {})
    about_to_be_set = re.findall(r"(\w+)=", os.environ.get("RLTUI_NEXT", ""))
    variables = {name: value for name, value in sent.items() if name in os.environ or name in about_to_be_set}
    for name, value in os.environ.items():
        if f"{name}={value}" not in at_start and not OF_ONE_PROCESS.fullmatch(name):
            variables[name] = value
    config["runtime_env"]["env_vars"] = variables
    os.environ[JOB_CONFIG] = json.dumps(config)


if __name__ == "__main__":  # On behalf of the command in RLTUI_NEXT. This Python has loaded the file once already.
    print(os.environ[JOB_CONFIG])
elif __name__ == "sitecustomize":
    _take_over(os.path.dirname(__file__))
    with suppress(OSError, KeyError, ValueError):  # The script cleared Ray's variable, or has ended.
        _forward(os.path.dirname(__file__))
    # The installation may have a sitecustomize of its own, which this one hid.
    _this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ImportError:
        sys.modules[__name__] = _this
