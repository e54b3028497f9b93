"""What a script would delete or move away before its trainer starts. The agent holds that against the disk."""

from __future__ import annotations

import glob
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from rltui.agent.storage.records import Record
from rltui.findings import InputError, TextEdit
from rltui.launchfile.launch import Launch
from rltui.launchfile.launchers import PYTHON, invocation
from rltui.launchfile.shell.text import Site, Text
from rltui.launchfile.shell.wrappers import program_name
from rltui.runs.script.possible_commands import PossibleCommand, Rehearsal
from rltui.runs.script.wildcards import as_pattern

_REMOVERS = ("rm", "unlink", "shred", "mv", "trash", "trash-put")
_DELETERS = (*_REMOVERS, "find", "rsync", "git")
_ONLY_PRINT = ("echo", "printf", "grep", "man", "which", "type", "pip", "ls", "cat")
_MAY_DELETE = re.compile(rf"(?<![\w.-])(?:{'|'.join(_REMOVERS)}|rmtree)\b|\s--?delete\b")
_REMOVES_TREE = re.compile(r"""rmtree\(\s*(?:(['"])([^'"\n]*)\1\s*[,)])?([^\n]*)""")
_NAMES_RESULTS = re.compile(r"(?i)out|ckpt|checkpoint|save")
ANYTHING = "*"


@dataclass(frozen=True)
class Deletion:
    place: str
    """Such as "line 2 of train.sh (`rm -rf out`)"."""
    pattern: str
    is_vague: bool = False
    """Whether a `*` stands for an unknown, which may span folders."""
    takes_folders: bool = True
    names: tuple[str, ...] = ()
    """As `find -name`: only what is so called, anywhere below the pattern."""
    site: Site | None = None
    for_later_training: bool = False
    """It prepares a later stage of the script, whose checkpoints the plan doesn't know."""

    def skipped_in(self, launch: Launch) -> TextEdit | None:
        """None unless it is a command that is written out in one of the files."""
        if self.site is None or (source := self.site.source).kind != "file" or source.name not in launch.files:
            return None
        return source.file_edit(launch.files[source.name], self.site.start, self.site.end, "true")

    def stored(self) -> Record:
        return {name: value for name, value in vars(self).items() if name != "site"}


def deletions_of(launch: Launch, rehearsal: Rehearsal) -> list[Deletion]:
    """What comes after the last training is left out: it has run once already, or waits for the training to succeed."""
    found: list[Deletion] = []
    listing = None
    for position, command in enumerate(rehearsal.commands):
        if not command.is_function and (not command.after_trainer or position < rehearsal.last_training):
            listed = listing if listing and listing.statement == command.statement else None
            own = _deletions(command, listed, rehearsal.unsettled)
            found += (replace(deletion, for_later_training=command.after_trainer) for deletion in own)
            listing = command if command.name in ("ls", "find") and _feeds_another(command.site) else listing
    for path, text in _with_entry_point(launch).files.items():
        if path.endswith(".py"):
            found += _in_python(text, launch.cwd, posixpath.basename(path), anything=False)
        elif not rehearsal.is_complete and _MAY_DELETE.search(text):
            found.append(Deletion(f"{posixpath.basename(path)}, which can't be followed to its end,", ANYTHING, True))
    return list(dict.fromkeys(found))


def _feeds_another(site: Site) -> bool:
    before, after = site.source.text[: site.start].rstrip(), site.source.text[site.end :]
    return before.endswith(("$(", "<(", "`")) or re.match(r"[\s\\]*(?:\d>\S+\s*)?\|(?!\|)", after) is not None


def _with_entry_point(launch: Launch) -> Launch:
    started = invocation(launch.words)
    with suppress(InputError):  # It is too large to be read.
        if started and not started.is_module and started.target.endswith(".py"):
            return launch.attach(started.target)
    return launch


def _deletions(command: PossibleCommand, listing: PossibleCommand | None, unsettled: set[str]) -> Iterator[Deletion]:
    texts = [word.text for word in command.words]
    if PYTHON.fullmatch(texts[0]):
        yield from _in_python("\n".join((*texts, command.stdin.text)), command.cwd, command.place, anything=True)
        return
    # Behind sudo, srun, xargs, ssh and the like.
    start = next((at for at, text in enumerate(texts) if program_name(text) in _DELETERS), None)
    if start is None or command.is_trainer or command.name in _ONLY_PRINT:
        return
    name, arguments = program_name(texts[start]), command.words[start + 1 :]
    options = [word.text for word in arguments if word.text.startswith("-")]
    operands = [word for word in arguments if not word.text.startswith("-")]
    if name == "find":
        if "-delete" in options or any(program_name(text) in _REMOVERS or " rm " in f" {text}" for text in texts):
            yield from _of_find(command, command, arguments)
        return
    if name == "git":
        cleans = "clean" in texts[start:] and not any(re.fullmatch(r"-\w*n\w*|--dry-run", text) for text in options)
        operands = (operands[[word.text for word in operands].index("clean") + 1 :] or [Text(".")]) if cleans else []
    elif name == "rsync":
        operands = operands[-1:] if any(text.startswith("--del") for text in options) else []
    elif name == "mv":
        operands = operands[1:] if "-t" in options else operands[:-1]
    takes_folders = name != "rm" or any(re.fullmatch(r"-\w*[rR]\w*|--recursive", text) for text in options)
    is_fed = name in _REMOVERS and bool({"xargs", "parallel"} & set(texts[:start]))
    if is_fed and command.stdin.text and not command.stdin.gaps:
        operands, is_fed = [*operands, *map(Text, command.stdin.text.split())], False
    operands = [word for word in operands if not word.is_null or unsettled.intersection(word.unknowns)]
    operands = [word for word in operands if not re.match(r"(?:\$\(|`)mktemp", word.text)]
    known = [_of_operand(command, word, takes_folders) for word in operands]
    yield from filter(None, known)
    if is_fed or None in known:
        if listing:
            yield from _of_listing(command, listing, takes_folders)
        elif takes_folders:
            yield Deletion(command.place, ANYTHING, True, site=command.site)


def _of_operand(
    command: PossibleCommand, word: Text, takes_folders: bool, names: tuple[str, ...] = ()
) -> Deletion | None:
    """None when nothing at all is known of it."""
    pattern: str | None = posixpath.join(glob.escape(command.cwd), word.text)
    if word.gaps:
        pattern = as_pattern(word.text, command.cwd)
        if pattern is None and (name := word.certain.strip("/")):
            pattern = f"*/{name}"
        # What is left as written here is the script's own wildcard.
        pattern = pattern and pattern.replace("[*]", "*")
    if pattern is None:
        return None
    return Deletion(command.place, posixpath.normpath(pattern), bool(word.gaps), takes_folders, names, command.site)


def _of_find(command: PossibleCommand, finder: PossibleCommand, arguments: Sequence[Text]) -> Iterator[Deletion]:
    arguments = [word for word in arguments if word.text not in ("-H", "-L", "-P")]
    texts = [word.text for word in arguments]
    starts = list(takewhile(lambda word: not word.text.startswith(("-", "(", "!")), arguments)) or [Text(".")]
    is_narrowed = not {"!", "-not", "-prune"} & set(texts) and not any(word.gaps for word in arguments[len(starts) :])
    names = tuple(name for option, name in pairwise(texts) if option in ("-name", "-iname") and is_narrowed)
    for start in starts:
        anywhere = Deletion(command.place, ANYTHING, True, names=names, site=command.site)
        yield _of_operand(command, start, True, names) or anywhere


def _of_listing(command: PossibleCommand, listing: PossibleCommand, takes_folders: bool) -> Iterator[Deletion]:
    """As in `ls -dt out/* | tail -n +3 | xargs rm -rf`: any of what was listed."""
    if listing.name == "find":
        yield from _of_find(command, listing, listing.words[1:])
        return
    for word in [word for word in listing.words[1:] if not word.text.startswith("-")] or [Text(".")]:
        yield _of_operand(command, word, takes_folders) or Deletion(command.place, ANYTHING, True, site=command.site)


def _in_python(code: str, cwd: str, place: str, *, anything: bool) -> Iterator[Deletion]:
    """`shutil.rmtree`. In a whole program, one of a variable counts only if that sounds like the results."""
    for match in _REMOVES_TREE.finditer(re.sub(r"(?m)^\s*#.*", "", code)):
        if match[2]:
            yield Deletion(place, glob.escape(posixpath.normpath(posixpath.join(cwd, match[2]))))
        elif anything or _NAMES_RESULTS.search(match[3]):
            yield Deletion(f"the rmtree in {place}", ANYTHING, True)
