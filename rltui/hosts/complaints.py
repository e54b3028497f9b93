"""Turns what ssh printed before it gave up into one line."""

from __future__ import annotations

import re

from rltui.hosts.bootstrap import OLD_PYTHON
from rltui.hosts.login import NO_PYTHON

_EXPLANATIONS = (
    (NO_PYTHON, "{host} has no python3 on its PATH. Install Python 3.8 or later there."),
    (OLD_PYTHON + r" (\S+)", "python3 on {host} is {0}. Put Python 3.8 or later first on its PATH."),
    ("REMOTE HOST IDENTIFICATION HAS CHANGED", "The host key of {host} has changed. Run ssh to it to see the warning."),
    ("Host key verification failed", "The host key of {host} is not trusted yet. Log in once with ssh to check it."),
    (r"Permission denied \((.*?)\)", "{host} refused the login ({0}). {login_advice}"),
    ("Too many authentication failures", "{host} refused every key offered. Name the right one in ~/.ssh/config."),
    ("Could not resolve hostname", "No host is called {host}. Check the name and ~/.ssh/config."),
    ("(?:hostname|username) contains invalid characters", "{host} is no host name. Give one that ssh accepts."),
    (r"connect to host .* port \d+: (.*)", "Can't reach {host}: {0}. Check that it is up."),
    ("bash: (?:[Cc]ommand )?not found", "{host} has no bash on its PATH. Install it there."),
)


def explain_failure(host: str, stderr: bytes, could_prompt: bool) -> str:
    text = stderr.decode(errors="replace").replace("\r", "")
    needs_user = not could_prompt and re.search(r"denied \(.*(password|keyboard-interactive)", text)
    advice = "To type a password, start rltui again." if needs_user else "Check your key and user name."
    for pattern, explanation in _EXPLANATIONS:
        if match := re.search(pattern, text):
            return explanation.format(*match.groups(), host=host, login_advice=advice)
    last_line = text.strip().rpartition("\n")[2].rstrip(".") or "the login gave no answer"
    return f"Can't connect to {host}: {last_line}. Try ssh to it by hand."
