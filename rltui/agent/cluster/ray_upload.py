"""Chooses which files of the working folder go to a Ray cluster. It runs in the Python that has Ray."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import Any, Collection, Sequence

MOST_IGNORED_BYTES = 64 * 2**20
"""Of ignored files that are sent all the same. Older clusters take no more than 100 MiB in all."""
MOST_REMEMBERED = 200
"""Of the ignored paths that stay behind. They are kept in the job's record, to explain a failure."""
NEVER_SENT = (".git", ".venv", "venv", "__pycache__")
_HOLDS_SECRETS = re.compile(r"\.env(?:[._-].*|rc)?|.+\.env|\.netrc")
_MISSES_A_FILE = re.compile(r"no such file|no module named|not ?found|(?:not|n't|unable to) (?:exist|find|open)", re.I)
_IS_TEMPLATE = re.compile(r".*[._-](?:example|sample|template)")


def holds_secrets(path: str) -> bool:
    name = os.path.basename(path)
    return bool(_HOLDS_SECRETS.fullmatch(name)) and not _IS_TEMPLATE.fullmatch(name)


def existing(root: str, paths: Sequence[str]) -> list[str]:
    return [path for path in paths if os.path.exists(os.path.join(root, path))]


def missed_in(log: str, ignored: Sequence[str]) -> list[str]:
    """Those of `Upload.ignored` that the log says were not found, as a path or as a module."""
    complaints = "\n".join(line for line in log.splitlines() if _MISSES_A_FILE.search(line))

    def is_missed(path: str) -> bool:
        name = re.sub(r"(?:/|\.py)$", "", path)
        as_path = re.escape(path) if path.endswith("/") else rf"{re.escape(path)}(?![\w-]|\.\w)"
        quoted = rf"""{re.escape(name)}['"]"""
        as_module = rf"""(?<=named )['"]?{re.escape(name.replace("/", "."))}(?!\w)"""
        return re.search(rf"(?<![\w.-])(?:{as_path}|{quoted}|{as_module})", complaints) is not None

    return [path for path in ignored if is_missed(path)]


class Upload:
    """Ray's own reading of .gitignore allows no exceptions, so it is turned off and given each path to leave out.

    `used` are the files that the launch names, and `inputs` the folders that it reads, all relative to `root`.
    """

    def __init__(self, root: str, used: Collection[str], inputs: Collection[str]) -> None:
        self._root, self._room = root, MOST_IGNORED_BYTES
        self._wanted = {path for path in used if os.path.isfile(os.path.join(root, path))} | set(inputs)
        self._left_out: list[str] = []
        self._ignored: list[str] = []
        self.though_ignored: list[str] = []
        self.too_large: list[str] = []
        self.unused_secrets: list[str] = []
        self._ignore_files = [".rayignore"]
        if os.environ.get("RAY_RUNTIME_ENV_IGNORE_GITIGNORE") != "1":
            self._ignore_files.append(".gitignore")
        self._visit("", [], is_ignored=False)

    @property
    def ignored(self) -> list[str]:
        """What stays behind for the ignore files' sake, nearest the root first. A folder ends in a slash."""
        return sorted(self._ignored, key=lambda path: path.rstrip("/").count("/"))[:MOST_REMEMBERED]

    @property
    def excludes(self) -> list[str]:
        return [
            "/" + re.sub(r"[][*?\\]", r"\\\g<0>", re.sub(r"\s", "\0", path)).replace("\0", "?")
            for path in self._left_out
        ]

    def _visit(self, folder: str, rules: Sequence[tuple[str, Any]], is_ignored: bool) -> None:
        rules = [*rules, *self._rules_in(folder)]
        for name in sorted(os.listdir(os.path.join(self._root, folder))):
            path = os.path.join(folder, name)
            is_folder = os.path.isdir(os.path.join(self._root, path))
            asked = path + "/" * is_folder
            ignored = is_ignored or any(spec.match_file(asked[len(base) :]) for base, spec in rules)
            if name in NEVER_SENT and is_folder:
                self._left_out.append(path)
            elif not is_folder and holds_secrets(path):  # One that is used travels apart, and isn't kept.
                self._left_out.append(path)
                self.unused_secrets += [] if ignored or path in self._wanted else [path]
            elif ignored and path in self._wanted:
                self._send_if_small(path)
            elif ignored and not any(wanted.startswith(asked) for wanted in self._wanted if is_folder):
                self._left_out.append(path)
                self._ignored.append(asked)
            elif is_folder:
                self._visit(path, rules, ignored)

    def _rules_in(self, folder: str) -> list[tuple[str, Any]]:
        from ray._private.thirdparty.pathspec import PathSpec

        rules = []
        for name in self._ignore_files:
            with suppress(OSError), open(os.path.join(self._root, folder, name), errors="replace") as file:
                rules.append((os.path.join(folder, ""), PathSpec.from_lines("gitwildmatch", file)))
        return rules

    def _send_if_small(self, path: str) -> None:
        place = os.path.join(self._root, path)
        inside = [os.path.join(folder, name) for folder, _, names in os.walk(place, followlinks=True) for name in names]
        size = sum(os.path.getsize(file) for file in (place, *inside) if os.path.isfile(file))
        if size > self._room:
            self._left_out.append(path)
            self.too_large.append(path)
            return
        self._room -= size
        self.though_ignored.append(path)
        self._left_out += [os.path.relpath(file, self._root) for file in inside if holds_secrets(file)]
