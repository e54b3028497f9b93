"""Whether a job would notice that it runs from copies. Each answer is a phrase for the user, or None if it wouldn't."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from rltui.launchfile.launch import Launch
from rltui.launchfile.shell.text import Text
from rltui.launchfile.shell.wrappers import SHELLS, program_name
from rltui.runs.script.possible_commands import PossibleCommand, Rehearsal, mentions, rehearse

HIDDEN = ".rltui-"
_WORKS_ON_NAMES = ("dirname", "basename", "realpath", "readlink", "echo", "printf", "[", "test", "cd", "pushd", ":")
"""What comes of these shows in the commands that use it."""
_COPIES = ("cp", "rsync", "tar", "zip", "cat")
_READS_IT = ("source", ".", "cat", "eval")
_PICKS_LINES = ("sed", "grep", "head", "tail", "awk", "cut")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\d?>&2""")
_TO_THE_TERMINAL = re.compile(rf"(?:[^|<>;&\n]|\|\s*(?:{'|'.join(_PICKS_LINES)})\b)*(?:[;\n]|&&|$)")
_OWN_NAME = re.compile(r"(?<!dirname )(?<!dirname \")\$\{?(?:0|BASH_SOURCE)")
# Code that takes the name of a file, and not just its folder.
_TAKES_NAME = (
    r"(?:basename|splitext)\((?:[\w.]+\()*[\w.]*{0}\)"
    r"|{0}(?:\)(?:\.\w+\(\))*\.(?:stem|name|with_suffix)\b|\.(?:r?split|replace|removesuffix)\()"
)
_OWN_NAME_IN_CODE = re.compile(_TAKES_NAME.format(r"(?:__file__|argv\[0\])"))
_CONFIG_NAME_IN_CODE = re.compile(
    _TAKES_NAME.format(r"(?:argv\[-?[1-9]\]|(?i:(?:config|conf|cfg|recipe|yaml)(?:_?(?:file|path))?))")
    + r"|hydra[:.]job\.config_name"
)


def use_of_own_file(launch: Launch, rehearsal: Rehearsal) -> str | None:
    """The shell reads a private copy, but `bash "$0"` or `cp "$0" out/` would open the file itself."""
    for command in rehearsal.commands:
        may_open = command.name not in _WORKS_ON_NAMES and not command.is_function
        if may_open and _opens(command, launch.path) and not _prints_usage(command):
            return command.place
    if not rehearsal.is_complete and _OWN_NAME.search(launch.files[launch.path]):
        return f"{posixpath.basename(launch.path)}, which can't be followed to its end, perhaps"
    return None


def _prints_usage(command: PossibleCommand) -> bool:
    """As `sed -n 2,9p "$0"; exit` does for `--help`."""
    text, site = command.site.source.text, command.site
    rest = _QUOTED.sub("", text[site.start :])
    is_captured = text[: site.start].rstrip().endswith(("$(", "<(", "`"))
    printing = _TO_THE_TERMINAL.match(rest) if command.name in _PICKS_LINES and not is_captured else None
    return printing is not None and rest[printing.end() :].lstrip().startswith("exit")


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
        if any(_opens(after, original) for original in copies):
            return f"{before.place} would still get {names} without the changes"
        if not _only_opens(before, after, copies):
            return f"{before.place} {leak}"
    for path, text in actual.written.items():
        # A config that the script writes for the trainer may hold a copy's path.
        content = _as_planned(text.text, copies) if path in launch.files else text.text
        is_alike = path in planned.written and content == planned.written[path].text
        if not (is_alike and _are_paths(text.text, copies, launch.cwd)):
            return f"a file that the script writes {leak}"
    originals = {copy: original for original, copy in copies.items()}
    for path, code in shipped.files.items():
        if path != launch.path and path not in actual.read and _takes_a_name(code, path, copies, launch.cwd):
            return f"{posixpath.basename(originals.get(path, path))} {leak}, and may name its results after it"
    return None


def _opens(command: PossibleCommand, path: str) -> bool:
    """By name, or along with others, as when a script keeps a snapshot of its code."""
    if command.mentions(path):
        return True
    operands = [word.text for word in command.words[1:] if not word.gaps] if command.name in _COPIES else []
    sources = operands[:-1] if command.name in ("cp", "rsync") else operands
    places = (posixpath.normpath(posixpath.join(command.cwd, text)) for text in sources if not text.startswith("-"))
    return any(PurePosixPath(path).is_relative_to(place) or PurePosixPath(path).match(place) for place in places)


def _only_opens(before: PossibleCommand, after: PossibleCommand, copies: Mapping[str, str]) -> bool:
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


def _takes_a_name(text: str, path: str, copies: Mapping[str, str], cwd: str) -> bool:
    """Of Python or a config, which can't be rehearsed. A config may hold a copy's path, once."""
    if path in copies.values() and _OWN_NAME_IN_CODE.search(text):
        return True
    if any(not original.endswith((".py", ".sh")) for original in copies) and _CONFIG_NAME_IN_CODE.search(text):
        return True
    is_repeated = any(text.count(posixpath.basename(copy)) > 1 for copy in copies.values())
    return is_repeated or not any(_are_paths(text, copies, folder) for folder in (cwd, posixpath.dirname(path)))
