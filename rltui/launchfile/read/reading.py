"""Works out everything in a Launch from its texts, arguments and variables."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache

from rltui.findings import Finding
from rltui.launchfile.command import TrainerCommands, Word
from rltui.launchfile.disk import decode
from rltui.launchfile.launchers import PROGRAM_WORDS, PYTHON, command_named
from rltui.launchfile.limits import FILE_BYTES, LimitError
from rltui.launchfile.plain import AnyLaunch
from rltui.launchfile.read.evaluation import Evaluation, evaluate
from rltui.launchfile.read.faults import CONTINUATION_FAULTS, shell_findings, yaml_findings
from rltui.launchfile.read.sbatch_faults import sbatch_findings
from rltui.launchfile.shell.programs import TRAINING
from rltui.launchfile.shell.state import Call
from rltui.launchfile.shell.text import Text

_COMMENTS = re.compile(r"(?:[ \t]*(?:#[^\n]*)?\r?\n)*")


def reread(launch: AnyLaunch) -> AnyLaunch:
    if launch.kind == "yaml":
        return replace(launch, findings=yaml_findings(launch))
    if launch.unread or launch.kind == "toml":
        return launch
    try:
        return described(launch, evaluate(launch))
    except LimitError as error:
        if launch.kind != "script" or launch.call is not None:
            raise  # An edit mustn't cost a script its checks.
        return unread(launch, error.cause)


def unread(launch: AnyLaunch, cause: str) -> AnyLaunch:
    """A script that bash may well run, with its #SBATCH lines and the files that were read before giving up."""
    header = _COMMENTS.match(launch.files[launch.path], 0, FILE_BYTES)
    only_header = evaluate(replace(launch, files={launch.path: header[0] if header else ""}))
    seen = ((path, data) for path, data in launch.opening.disk.known.items() if path not in launch.files)
    files = {path: decode(data) for path, data in seen if data is not None and len(data) <= FILE_BYTES}
    finding = Finding(
        "shell-unread",
        "warning",
        "config",
        "rltui can't follow this script",
        f"{cause}. It can be run and tailed, but nothing in it was checked.",
        file=launch.path,
    )
    return replace(described(launch, only_header), files={**launch.files, **files}, findings=(finding,), unread=cause)


def described(before: AnyLaunch, evaluation: Evaluation) -> AnyLaunch:
    """`before`, with all that its evaluation found."""
    call = evaluation.call
    files = {path: text for path, text in before.files.items() if path not in before.generated} | evaluation.texts
    launch = type(before)(
        before.path,
        before.kind,
        files,
        before.args,
        before.variables,
        evaluation.state.cwd,
        allocation=evaluation.state.surroundings.allocation,
        unknowns=_unknowns(evaluation),
        assumptions=_assumptions(evaluation),
        findings=(*shell_findings(evaluation), *sbatch_findings(evaluation)),
        opening=before.opening,
        changes_shared=before.changes_shared,
        spared=before.spared,
    )
    if call is None:
        return launch
    around = call.surroundings
    generated = {path: text for path, text in call.written.items() if text.certain.strip()}
    return replace(
        launch,
        files=files
        | {path: text.text for path, text in generated.items() if path in before.files and path != before.path},
        cwd=call.cwd,
        words=_command_words(call, before.opening.commands),
        argv=_argv(evaluation),
        env={name: _word(value) for name, value in call.env.items()},
        wrappers=around.wrappers,
        in_container=around.in_container,
        interpreter=_interpreter(call),
        output_file=around.output_file,
        output_is_copy=around.output_is_copy,
        allocation=around.allocation,
        submission=around.submission,
        earlier=tuple(dict.fromkeys(evaluation.reading.started[: call.before.started])),
        call=call,
        trainings=evaluation.trainings,
        generated=generated,
    )


def _command_words(call: Call, commands: TrainerCommands) -> tuple[Word, ...]:
    words = list(map(_word, call.words))
    for at, word in enumerate(words[:PROGRAM_WORDS]):
        if command := command_named(word.text, commands):
            words[at] = replace(word, command=command)
    return tuple(words)


@lru_cache(maxsize=512)
def _word(value: Text) -> Word:
    """By identity: a word that an edit left alone is the same Text."""
    return Word(value.text, value.unknowns, *value.position())


def _argv(evaluation: Evaluation) -> tuple[str, ...]:
    """A script with a broken continuation is planned as it was meant, but this is what bash would start."""
    if evaluation.launch.kind == "script" and evaluation.faults & CONTINUATION_FAULTS:
        return evaluate(evaluation.launch, CONTINUATION_FAULTS).argv or evaluation.argv
    return evaluation.argv


def _unknowns(evaluation: Evaluation) -> tuple[str, ...]:
    call = evaluation.call
    values = [*call.words, *call.surroundings.argv, *call.env.values()] if call else []
    names = [name for value in values for name in value.unknowns]
    names += [name for _, unknowns in evaluation.assumptions for name in unknowns]
    return tuple(dict.fromkeys(names))


def _assumptions(evaluation: Evaluation) -> tuple[str, ...]:
    found = [*evaluation.launch.opening.assumptions, *(text for text, _ in evaluation.assumptions)]
    call = evaluation.call
    alike = {
        tuple(word.text for word in each.words) for each in evaluation.reading.calls if each.rank == evaluation.rank
    }
    if call and call.rank >= TRAINING and len(alike) > 1:
        found.append(f"The script starts {len(alike)} trainings; this is the first on line {call.site.position()[1]}")
    return tuple(dict.fromkeys(found))


def _interpreter(call: Call) -> str | None:
    program, environment = call.words[0], call.surroundings.environment_name
    if program.gaps or call.surroundings.in_container:
        return None
    folder, _, name = program.text.rpartition("/")
    if folder and not name.endswith((".py", ".sh")):
        return program.text if PYTHON.fullmatch(name) else f"{folder}/python"
    if environment:
        return f"{environment}/bin/python" if "/" in environment else f"conda:{environment}"
    return name if PYTHON.fullmatch(name) else None
