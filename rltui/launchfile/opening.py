"""Tells a script from YAML, TOML, a pasted command and a log, and opens it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from rltui.findings import InputError
from rltui.launchfile.disk import FileCache, ReadFile, check_size, decode, encode
from rltui.launchfile.from_log.traces import recover_command
from rltui.launchfile.launch import Launch
from rltui.launchfile.limits import FILE_BYTES, TOO_LARGE, LimitError
from rltui.launchfile.plain import Opening
from rltui.launchfile.read.evaluation import Evaluation, evaluate
from rltui.launchfile.read.reading import described, reread, unread
from rltui.launchfile.repair.pasted import fenced_blocks, starts_like_paste
from rltui.launchfile.shell.programs import OTHER
from rltui.launchfile.trainer_programs import NO_TRAINERS, TrainerPrograms
from rltui.launchfile.yaml import yamlfile

_SCRIPT_NAME = re.compile(r".*\.(?:sh|bash|zsh|slurm|sbatch|sub|job|pbs)", re.IGNORECASE)
_SHEBANG = re.compile(r"#![^\r\n]*\b(?:ba|z|da|k)?sh\b")
_YAML_START = re.compile(r"(?:[ \t]*(?:#[^\n]*)?\r?\n)*(?:---\s|[\w.-]+:\s|\{\s*\")")
_LOG_START = re.compile(r"\s*(?:```\w*\s+)?\++ ")
_SHELL_LINE = re.compile(
    r"^[ \t]*(?:[A-Za-z_]\w*=\S|(?:export|set|cd|echo|source|exec|sleep|exit|bash|sh) |\.?/\w)", re.MULTILINE
)
_NEXT_STEP = "Give the script, YAML file or command that starts training."


def open_launch(
    path: str,
    data: bytes,
    *,
    args: Sequence[str] = (),
    variables: Mapping[str, str] | None = None,
    environment: Mapping[str, str] | None = None,
    cwd: str,
    read: ReadFile,
    is_file: bool = True,
    runs_here: bool = False,
    exists: Callable[[str], bool] | None = None,
    sbatch: tuple[str, ...] | None = None,
    programs: TrainerPrograms = NO_TRAINERS,
) -> Launch:
    """InputError for input that is empty, binary or no launch. A script that is past a limit comes back `unread`.

    `runs_here` says that `environment` is what the job will inherit, so that a missing variable is certain.
    Without `exists`, a file that the script tests for is assumed to be there.
    """
    name, text = posixpath.basename(path), decode(data)
    if not text.strip():
        raise InputError(f"{name} is empty. {_NEXT_STEP}")
    opening = Opening(
        cwd,
        environment or {},
        FileCache(read, {path: data}),
        is_file,
        runs_here,
        cache(exists) if exists else None,
        sbatch,
        programs.commands,
    )
    launch = Launch(path, "script", {path: text}, tuple(args), dict(variables or {}), cwd, opening=opening)
    if name.lower().endswith(".toml"):
        check_size(name, data)
        return replace(launch, kind="toml")
    return _open_by_content(launch, name, data, programs)


def _open_by_content(launch: Launch, name: str, data: bytes, programs: TrainerPrograms) -> Launch:
    text, is_file = launch.files[launch.path], launch.opening.is_file
    is_yaml = name.lower().endswith((".yaml", ".yml", ".json"))
    is_script = bool(_SHEBANG.match(text) or _SCRIPT_NAME.fullmatch(name))
    if not is_yaml and (not is_script or _LOG_START.match(text)) and (trace := _open_trace(launch, text, programs)):
        return trace
    if "\0" in text:
        if is_file and _SHEBANG.match(text):
            return unread(launch, f"{name} holds binary data")
        raise InputError(f"{name} is a binary file. {_NEXT_STEP}")
    if is_script and is_file and len(data) > FILE_BYTES:
        return unread(launch, f"{name} {TOO_LARGE}")
    check_size(name, data)
    if name.endswith(".py") or re.match(r"#![^\r\n]*python", text):
        raise InputError(f"{name} is a Python program. Give the script or command that starts it.")
    if is_yaml or (not is_script and (_YAML_START.match(text) or fenced_blocks(text, ("yaml", "yml")))):
        try:
            return _open_yaml(launch, text, name)
        except InputError:
            if is_yaml:
                raise
    if not is_file or starts_like_paste(text) or (not is_script and name.endswith((".md", ".txt", ".log", ".out"))):
        launch = replace(launch, kind="pasted")
    try:
        evaluation = evaluate(launch)
        if not is_script and not _is_shell(evaluation, text):
            raise InputError(f"{name} holds no launch command. {_NEXT_STEP}")
        return described(launch, evaluation)
    except LimitError as error:
        if launch.kind != "script":
            raise
        return unread(launch, error.cause)


def _is_shell(evaluation: Evaluation, text: str) -> bool:
    errors = evaluation.scripts[evaluation.launch.path].script.errors
    return evaluation.rank > OTHER or (not errors and bool(_SHELL_LINE.search(text) or starts_like_paste(text)))


def _with_other_text(launch: Launch, text: str) -> Launch:
    """For text taken out of a file, which must never be saved over it."""
    disk = launch.opening.disk.holding({launch.path: encode(text, like=b"")})
    return replace(launch, files={launch.path: text}, opening=replace(launch.opening, disk=disk, is_file=False))


def _open_trace(launch: Launch, log: str, programs: TrainerPrograms) -> Launch | None:
    recovered = recover_command(log, programs)
    if recovered is None:
        return None
    launch = _with_other_text(replace(launch, kind="trace"), recovered.command)
    return reread(
        replace(
            launch, opening=replace(launch.opening, first_line=recovered.first_line, assumptions=recovered.assumptions)
        )
    )


def _open_yaml(launch: Launch, text: str, name: str) -> Launch:
    is_fenced = starts_like_paste(text) or not _YAML_START.match(text)
    for start, end in fenced_blocks(text, ("yaml", "yml", "json", ""))[:is_fenced]:
        launch = _with_other_text(launch, text := text[start:end])
    if not launch.opening.is_file:
        launch = _with_other_text(launch, text := text.replace("\u00a0", " "))
    if not isinstance(yamlfile.load(text, name), dict):
        raise InputError(f"{name} holds no `key: value` settings. {_NEXT_STEP}")
    return reread(replace(launch, kind="yaml"))
