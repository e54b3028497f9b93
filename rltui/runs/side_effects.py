"""Whether a job would notice that it runs from copies. Each answer is a phrase for the user, or None if it wouldn't."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping

from rltui.launchfile.launch import Launch
from rltui.launchfile.shell.text import Text
from rltui.launchfile.shell.wrappers import SHELLS, program_name
from rltui.runs.rehearsal import Command, Rehearsal, mentions, rehearse

HIDDEN = ".rltui-"
_WORKS_ON_NAMES = ("dirname", "basename", "realpath", "readlink", "echo", "printf", "[", "test", "cd", "pushd", ":")
"""What comes of these shows in the commands that use it."""
_READS_IT = ("source", ".", "cat", "eval")
_OWN_NAME = re.compile(r"(?<!dirname )(?<!dirname \")\$\{?(?:0|BASH_SOURCE)")
# What Python and Hydra may make of a file's name, other than finding its folder.
_NAME_IN_CODE = re.compile(
    r"(?i)(?:basename|splitext)\([^\n]*(?:__file__|argv|conf|cfg|recipe)"
    r"|(?:__file__|argv\[\w+\]|conf\w*|cfg\w*|recipe\w*)\)*(?:\.resolve\(\))?(?:(?<=\))\.(?:stem|name)\b|\.r?split\(['\"]/)"
    r"|hydra[:.]job\.config_name"
)


def use_of_own_file(launch: Launch, rehearsal: Rehearsal) -> str | None:
    """The shell reads a private copy, but `bash "$0"` or `cp "$0" out/` would open the file itself."""
    for command in rehearsal.commands:
        if command.name not in _WORKS_ON_NAMES and not command.is_function and command.mentions(launch.path):
            return command.place
    if not rehearsal.is_complete and _OWN_NAME.search(launch.files[launch.path]):
        return f"{posixpath.basename(launch.path)}, which can't be followed to its end, perhaps"
    return None


def effect_of_copies(launch: Launch, planned: Rehearsal, shipped: Launch, copies: Mapping[str, str]) -> str | None:
    """`shipped` is `launch` with `copies` in place of the originals. All else that it does must be as planned."""
    names = " and ".join(map(posixpath.basename, copies))
    leak = f"would get the name of a hidden copy of {names}"
    actual = rehearse(shipped)
    if not (planned.is_complete and actual.is_complete) or len(planned.commands) != len(actual.commands):
        return f"the script may do something else with a hidden copy of {names}"
    for before, after in zip(planned.commands, actual.commands, strict=True):
        if after.name in _WORKS_ON_NAMES or after.is_function:
            continue
        if any(map(after.mentions, copies)):
            return f"{before.place} would still get {names} without the changes"
        if not _only_opens(before, after, copies):
            return f"{before.place} {leak}"
    for path, text in actual.written.items():
        if path not in planned.written or not _are_paths(text.text, copies, launch.cwd):
            return f"a file that the script writes {leak}"
    for path, code in shipped.files.items():
        is_shell = path == launch.path or path in actual.read
        if not is_shell and (_NAME_IN_CODE.search(code) or not _names_each_once(code, path, copies, launch.cwd)):
            original = next((original for original, copy in copies.items() if copy == path), path)
            return f"{posixpath.basename(original)} {leak}, and may name its results after it"
    return None


def _only_opens(before: Command, after: Command, copies: Mapping[str, str]) -> bool:
    if before.cwd != after.cwd or len(before.words) != len(after.words):
        return False
    pairs = [(old.text, new.text) for old, new in zip(before.words, after.words, strict=True) if old.text != new.text]
    if before.is_trainer and _texts(before.exports) != _texts(after.exports):
        return False
    if not all(_are_paths(new, copies, after.cwd) and _as_planned(new, copies) == old for old, new in pairs):
        return False
    if before.is_trainer:  # Given twice, once is as a name: `--config $CFG --run_name $CFG`.
        return all(after.mentions(copy) <= 1 for copy in copies.values())
    starts_a_shell = any(program_name(word.text) in SHELLS for word in after.words)
    is_the_program = bool(pairs) and pairs[0][1] == after.words[0].text
    return not pairs or after.name in _READS_IT or starts_a_shell or is_the_program


def _texts(exports: Mapping[str, Text]) -> dict[str, str]:
    return {name: value.text for name, value in exports.items()}


def _as_planned(text: str, copies: Mapping[str, str]) -> str:
    for original, copy in copies.items():
        text = text.replace(posixpath.basename(copy), posixpath.basename(original))
    return text


def _are_paths(text: str, copies: Mapping[str, str], cwd: str) -> bool:
    """Whether a hidden name appears only as the path of its copy."""
    return text.count(HIDDEN) == sum(mentions(text, copy, cwd) for copy in copies.values())


def _names_each_once(text: str, path: str, copies: Mapping[str, str], cwd: str) -> bool:
    is_once = all(text.count(posixpath.basename(copy)) <= 1 for copy in copies.values())
    return is_once and any(_are_paths(text, copies, folder) for folder in (cwd, posixpath.dirname(path)))
