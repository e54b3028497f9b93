"""Stands in for the programs that a script starts: follows wrappers and other scripts, and notes the rest."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from rltui.launchfile.command import Submission, TrainerCommands
from rltui.launchfile.launchers import invocation_of
from rltui.launchfile.limits import LimitError
from rltui.launchfile.shell.conditions import asks_for_other_hardware
from rltui.launchfile.shell.context import ShellContext
from rltui.launchfile.shell.redirections import output_of
from rltui.launchfile.shell.sbatch_options import script_position
from rltui.launchfile.shell.slurm import enter_allocation
from rltui.launchfile.shell.state import Call, State, Status
from rltui.launchfile.shell.syntax import Script
from rltui.launchfile.shell.text import EMPTY, Site, Text
from rltui.launchfile.shell.tools import FILTERS, TOOLS, Use
from rltui.launchfile.shell.wrappers import CONTAINERS, SHELLS, Wrapper, option_values, program_name, unwrap

OTHER, PYTHON, TRAINING, REINFORCEMENT = range(4)
"""How likely a command is to be the trainer."""

_RL_TARGET = re.compile(r"grpo|ppo(?!r)|rloo|dapo|gspo|rlhf|reinforce|train_prompts|(?<![a-z])rl(?![a-z])")
_RL_ARGUMENT = re.compile(r"\+*actor_rollout_ref\.|\+*grpo\.|--(?:actor|rollout|num_generations|n_samples_per_prompt)")
_TRAINING_TARGET = re.compile(r"train|main|sft|dpo|finetune|^run_")
_CHORE = re.compile(r"preprocess|prepar|download|conver|merge|serve|eval|generat|infer|^pip$|^check_|^test_|json_dump")
_PROBES = re.compile(r"which|type|hash|command|grep|pgrep|lspci|ls|nc|curl|ping|\w+-smi")
_ONLY_IMPORTS = re.compile(r"(?:import|from) [\w., ;]+")
_PROSE = re.compile(r"[A-Z][a-z]+(?: [A-Za-z0-9,.-]+)+:?")
_OPTIONAL = re.compile(r"(?i)args|opts|options|flags|extra|params|overrides")


def rank(texts: Sequence[str], commands: TrainerCommands) -> int:
    started = invocation_of(texts, commands)
    if started is None:
        return OTHER
    target = started.target.lower()
    name = target.rpartition(".")[2] if started.is_module else program_name(target)
    if _RL_TARGET.search(name):
        return TRAINING if _CHORE.search(name) else REINFORCEMENT
    if _CHORE.search(name) or "preprocess" in target:
        return PYTHON
    if any(map(_RL_ARGUMENT.match, texts[started.arguments_start :])):
        return REINFORCEMENT
    return TRAINING if started.launcher != "python" or _TRAINING_TARGET.search(name) else PYTHON


def run_program(shell: ShellContext, words: list[Text], site: Site) -> Status:
    words = _without_optional_words(words)
    name = program_name(words[0].text)
    if status := _run_tool(shell, name, words):
        return status
    if wrapper := unwrap(words, shell.reading.commands):
        return _run_wrapped(shell, wrapper, words, site)
    if name == "sbatch":
        return _submit(shell, words, site)
    if (name in SHELLS or name.endswith((".sh", ".bash"))) and (status := _run_shell(shell, words, site)):
        return status
    _note_call(shell, words, site)
    return probe(shell, words, site)


def probe(shell: ShellContext, words: list[Text], site: Site) -> Status:
    """The output and status of a program that only running could tell."""
    name = program_name(words[0].text)
    shell.reading.doubts += 1
    shell.reading.note_start(words)
    is_probe = bool(_PROBES.fullmatch(name)) or any(word.text in ("-c", "show") for word in words[1:4])
    succeeds = not (is_probe and asks_for_other_hardware(site.written))
    if succeeds and not _ONLY_IMPORTS.fullmatch(words[-1].text):
        shell.streams.print(output_of(shell, re.sub(r"\W+", "_", name).strip("_") or "output"))
    return Status(succeeds, site, (), is_probe)


def _without_optional_words(words: list[Text]) -> list[Text]:
    """Bash drops a bare `$EXTRA` that is unset. After a `--flag` it is more likely a value still to be supplied."""
    kept: list[Text] = []
    for at, word in enumerate(words):
        if word.gaps and word.is_null and word.site and not word.site.written.startswith(("'", '"')):
            following = words[at + 1].text if at + 1 < len(words) else "-"
            if kept:
                is_needed = re.fullmatch(r"-[\w.-]+|.*python[\d.]*", kept[-1].text) and not _OPTIONAL.search(word.text)
            else:
                is_needed = following.startswith("-") or following.endswith(".py")
            if not is_needed:
                continue
        kept.append(word)
    return kept or words


def _run_tool(shell: ShellContext, name: str, words: list[Text]) -> Status | None:
    tool = TOOLS.get(name) or (FILTERS.get(name) if shell.streams.stdin else None)
    if tool is None:
        return None
    stdin = shell.streams.stdin[0] if name in FILTERS else EMPTY
    if gaps := Text.of([*words, stdin]).gaps:
        shell.streams.print(Text(f"$({name})", gaps=gaps))
        return Status(True, words[0].site, tuple(gap.name for gap in gaps), is_probe=True)
    shell.reading.spend(len(stdin.text) // 5)
    output = tool(Use([word.text for word in words[1:]], stdin.text, shell.state.cwd, shell.reading.spend))
    if output is None:
        return None
    if name != "grep" or not any(re.fullmatch(r"-\w*q\w*", word.text) for word in words):
        shell.streams.print(Text(output))
    return Status(name != "grep" or output not in ("", "0\n"))


def _note_call(shell: ShellContext, words: list[Text], site: Site) -> None:
    reading, state = shell.reading, shell.state
    texts = [word.text for word in words]
    if re.search(r"[^\W\x00-\x7f]", texts[0]) and "/" not in texts[0] and "=" not in texts[0]:
        reading.mishap("lost-comment", site, is_fatal="e" in state.options)
    elif _PROSE.fullmatch(site.written[:200]):
        reading.mishap("lost-comment", site)
    elif (found := rank(texts, reading.commands)) > OTHER or (
        reading.best_rank == OTHER and shell.streams.stdout is None
    ):
        reading.spend((len(state.exported) + len(reading.written)) // 5)
        setting = state.exports(), state.cwd, state.surroundings, dict(reading.written), reading.progress()
        reading.calls.append(Call(words, found, site, reading.statement, *setting))
        reading.best_rank = max(reading.best_rank, found)


def _run_wrapped(shell: ShellContext, wrapper: Wrapper, words: list[Text], site: Site) -> Status:
    child = shell.fork()
    around = child.state.surroundings
    around = replace(
        around,
        wrappers=(*around.wrappers, wrapper.name),
        argv=around.argv or (tuple(words) if wrapper.name in ("ray", "uv") else ()),
        in_container=around.in_container or wrapper.name in CONTAINERS or wrapper.has("--container-"),
    )
    if wrapper.name == "ray":
        address = shell.variables.scalar("RAY_API_SERVER_ADDRESS") or shell.variables.scalar("RAY_ADDRESS") or EMPTY
        address = [address, *wrapper.values("--address")][-1]
        submission = Submission("ray", None if address.gaps else address.text or None, not wrapper.has("--no-wait"))
        around = replace(around, submission=submission)
    elif wrapper.name.endswith(("conda", "mamba")):
        around = replace(around, environment_name=wrapper.value("-n", "--name", "-p", "--prefix"))
    elif wrapper.name == "uv" and not wrapper.has("--active"):
        project = wrapper.value("--project", "--directory") or "."
        around = replace(around, environment_name=child.state.resolve(f"{project}/.venv"))
    child.state.surroundings = around
    if folder := wrapper.value("--working-dir", "--chdir", "--directory"):
        child.state.cwd = child.state.resolve(folder)
    for name, value in wrapper.environment().items():
        child.state.variables[name] = value
        child.state.exported.add(name)
    with shell.nested():
        return run_program(child, wrapper.command, site)


def _new_process(shell: ShellContext, script: str, arguments: list[Text]) -> ShellContext:
    outer = shell.state
    unset = {name: None for name, value in outer.variables.items() if value is None}
    state = State(outer.cwd, script, arguments, outer.files, {**unset, **outer.exports()}, set(outer.exported))
    state.functions, state.surroundings, state.scheduler = dict(outer.functions), outer.surroundings, outer.scheduler
    return shell.fork(state=state)


def _run_shell(shell: ShellContext, words: list[Text], site: Site) -> Status | None:
    at = int(program_name(words[0].text) in SHELLS)
    options = ""
    while at and at < len(words) and words[at].text.startswith(("-", "+")):
        options += "" if words[at].text.startswith("--") else words[at].text
        at += 2 if re.fullmatch(r"[-+]\w*o", words[at].text) else 1
    rest = words[at:]
    if "c" in options and rest:
        return _run_code(_new_process(shell, rest[1].text if rest[1:] else "bash", rest[2:]), rest[0])
    if "s" in options or not rest:
        return _run_code(_new_process(shell, "bash", rest), shell.streams.stdin[0]) if shell.streams.stdin else None
    script = load_script(shell, rest[0], site)
    return _run_file(_new_process(shell, rest[0].text, rest[1:]), script) if script else None


def _run_code(child: ShellContext, code: Text) -> Status:
    return child.run_to_exit(lambda: child.run(child.parse(code).body))


def _run_file(child: ShellContext, script: Script) -> Status:
    child.state.files += (script.body.site.source.name,)
    return child.run_to_exit(lambda: child.run(script.body))


def _submit(shell: ShellContext, words: list[Text], site: Site) -> Status:
    at = script_position(words)
    child = _new_process(shell, words[at].text if at < len(words) else "sbatch", words[at + 1 :])
    waits = any(word.text in ("--wait", "-W") for word in words[:at])
    child.state.surroundings = replace(child.state.surroundings, submission=Submission("sbatch", None, waits))
    is_own_script = at < len(words) and shell.state.resolve(words[at].text) in shell.state.files
    if is_own_script:
        return probe(shell, words, site)
    # A stock script such as ray.sub starts a cluster, then runs whatever $COMMAND holds.
    code = next(iter(option_values(words[:at], "--wrap")), None) or child.state.exports().get("COMMAND")
    script = load_script(shell, words[at], site) if at < len(words) else None
    if at == len(words) and code is None and shell.streams.stdin:
        script = shell.parse(shell.streams.stdin[0])
    enter_allocation(child, script.body.site.source if script else None, words[1:at])
    if code is not None:
        child.state.surroundings = replace(child.state.surroundings, in_container="CONTAINER" in child.state.exported)
        _run_code(child, code)
    elif script is not None:
        _run_file(child, script)
    else:
        _note_call(child, words, site)
    return probe(shell, words, site)


def load_script(shell: ShellContext, path: Text, site: Site) -> Script | None:
    """Looks beside the calling script too, since it may be planned from another folder than it runs in."""
    reading, state = shell.reading, shell.state
    if written := reading.written.get(state.resolve(path.text)):
        return shell.parse(written, state.resolve(path.text))
    if path.text == "/dev/stdin" and shell.streams.stdin:
        return shell.parse(shell.streams.stdin[0], path.text)
    folders = [state.cwd, posixpath.dirname(state.files[-1])]
    while len(folders) < 6 and folders[-1].strip("/"):
        folders.append(posixpath.dirname(folders[-1]))
    candidates = dict.fromkeys(posixpath.normpath(posixpath.join(folder, path.text)) for folder in folders if folder)
    for absolute in [] if path.gaps else candidates:
        if state.files.count(absolute) > 1:
            raise LimitError("sources or starts itself in a cycle", posixpath.basename(absolute))
        if script := reading.load(absolute):
            if absolute != state.resolve(path.text):
                reading.assume(site, f"assumed {path.text} is {absolute}")
            return script
    reading.assume(site, f"can't read {path.text[-60:]}, so whatever it sets is unknown", path.unknowns)
    return None
