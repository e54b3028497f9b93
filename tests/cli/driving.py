"""Runs the real command in a process of its own."""

import json
import subprocess
import sys


def rltui(*arguments, cwd=None, stdin=b""):
    command = [sys.executable, "-m", "rltui", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, check=False)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def rltui_json(command, *arguments, **options):
    done = rltui(command, "--json", *arguments, **options)
    assert done.stdout, done.stderr
    return json.loads(done.stdout), done.returncode


def ids(report):
    return [finding["id"] for finding in report["findings"]]
