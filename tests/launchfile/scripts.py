"""Opens scripts from text, and asks real bash what they start."""

import shutil
import subprocess
from pathlib import Path

from rltui.launchfile import saving
from rltui.launchfile.opening import open_launch
from rltui.trainers.launch_data import trainer_programs

PATH = "/job/train.sh"
TRAIN = "python3 -m verl.trainer.main_ppo"
HOME = "/home/user"


def opened(text, *, files=None, path=PATH, environment=None, **options):
    data = text.encode() if isinstance(text, str) else text
    others = {f"/job/{name}": content.encode() for name, content in (files or {}).items()}
    environment = {"HOME": HOME, **(environment or {})}
    return open_launch(
        path, data, cwd="/job", read=others.get, environment=environment, programs=trainer_programs(), **options
    )


def arguments(launch):
    """The words after TRAIN."""
    return [word.text for word in launch.words[3:]]


def index_of(launch, prefix):
    return max(at for at, word in enumerate(launch.words) if word.text.startswith(prefix))


def with_key(launch, key, text):
    return launch.with_value(index_of(launch, f"{key}="), len(key) + 1, text)


class Bash:
    """Runs scripts in a folder, with a `python3` that records its arguments."""

    def __init__(self, folder):
        self.folder = folder
        self.script = folder / "train.sh"
        self.record = folder / "bin" / "record"
        self.record.parent.mkdir()
        python = self.record.with_name("python3")
        python.write_text(f"#!/bin/sh\nprintf '%s\\0' python3 \"$@\" > '{self.record}'\n")
        python.chmod(0o755)
        self.environment = {"HOME": HOME, "PATH": f"{self.record.parent}:/usr/bin:/bin", "LC_ALL": "C.UTF-8"}

    def open(self, text=None, **options):
        if text is not None:
            self.script.write_bytes(text.encode())
        data = self.script.read_bytes()
        return open_launch(
            str(self.script),
            data,
            cwd=str(self.folder),
            read=_read,
            environment=self.environment,
            programs=trainer_programs(),
            **options,
        )

    def save(self, launch):
        for change in saving.changed_files(launch):
            Path(change.path).write_bytes(change.after)

    def argv(self, launch):
        self.record.write_bytes(b"")
        command = [shutil.which("bash"), str(self.script), *launch.args]
        environment = {**self.environment, **launch.variables}
        subprocess.run(
            command, cwd=self.folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=20
        )
        return tuple(self.record.read_bytes().decode().split("\0")[:-1])


def _read(path):
    return Path(path).read_bytes() if Path(path).is_file() else None
