"""The commands that change the shell itself."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from rltui.launchfile.shell import printing
from rltui.launchfile.shell.assignments import declare
from rltui.launchfile.shell.conditions import run_test
from rltui.launchfile.shell.context import ShellContext
from rltui.launchfile.shell.parser import DECLARATIONS
from rltui.launchfile.shell.programs import TRAINING, load_script, probe, run_program
from rltui.launchfile.shell.state import FAILURE, SUCCESS, Array, JumpError, Status
from rltui.launchfile.shell.text import EMPTY, Site, Text, joined
from rltui.launchfile.shell.variables import UnknownValueError, known

Builtin = Callable[[ShellContext, list[Text], Site], Status]

_LONG_OPTIONS = {"errexit": "e", "nounset": "u", "allexport": "a"}
_SETS_UP_THE_SHELL = re.compile(r"(?:^|/)(?:\.?(?:bash_?|z)(?:rc|profile|env)|\.?profile|conda\.sh|mamba\.sh)$|^/etc/")


def _number(words: list[Text], default: int) -> int:
    return int(words[1].text) if len(words) > 1 and re.fullmatch(r"[0-9]{1,9}", words[1].text) else default


def _jump(shell: ShellContext, words: list[Text], site: Site) -> Status:
    keyword = words[0].text
    default = 1 if keyword in ("break", "continue") else int(not shell.state.status.ok)
    raise JumpError(keyword, _number(words, default))


def _exit(shell: ShellContext, words: list[Text], site: Site) -> Status:
    """A guard that exits before the launch doesn't end the reading."""
    if shell.reading.best_rank >= TRAINING or shell.streams.stdout is not None:
        return _jump(shell, words, site)
    shell.reading.mishap("exit", site, str(_number(words, 0)))
    return SUCCESS


def _set(shell: ShellContext, words: list[Text], site: Site) -> Status:
    state, at = shell.state, 1
    while at < len(words) and re.fullmatch(r"[-+][A-Za-z]+", flags := words[at].text):
        letters = set(flags[1:])
        at += 1
        if "o" in letters and at < len(words):
            letters.add(_LONG_OPTIONS.get(words[at].text, "o"))
            at += 1
        state.options = state.options | letters if flags[0] == "-" else state.options - letters
    if at < len(words):
        state.arguments = words[at + (words[at].text == "--") :]
    return SUCCESS


def _shift(shell: ShellContext, words: list[Text], site: Site) -> Status:
    count = _number(words, 1)
    is_enough = count <= len(shell.state.arguments)
    # Bash shifts nothing when too few are left, which makes a loop over them endless.
    shell.state.arguments = shell.state.arguments[count:]
    return Status(is_enough)


def _unset(shell: ShellContext, words: list[Text], site: Site) -> Status:
    for word in words[1:]:
        name, bracket, index = word.text.partition("[")
        if words[1].text == "-f":
            shell.state.functions.pop(name, None)
        elif bracket:
            with suppress(UnknownValueError, ArithmeticError):
                array = shell.variables.array(name)
                gone = shell.variables.key(array, index[:-1])
                shell.variables.set(name, array._replace(items={k: v for k, v in array.items.items() if k != gone}))
        else:
            shell.variables.set(name, None)
            shell.state.exported.discard(name)
    return SUCCESS


def _cd(shell: ShellContext, words: list[Text], site: Site) -> Status:
    state, command = shell.state, words[0].text
    targets = [word for word in words[1:] if not re.fullmatch(r"-[LP-]", word.text)]
    target = targets[0] if targets else shell.variables.scalar("HOME") or EMPTY
    before = state.cwd
    if command == "popd":
        state.cwd, state.folders = (state.folders[-1] if state.folders else before), state.folders[:-1]
    elif target.text == "-":
        state.cwd = (shell.variables.scalar("OLDPWD") or EMPTY).certain or before
    elif target.gaps and shell.streams.stdout is not None:
        state.variables["PWD"] = Text("$PWD", gaps=target.gaps)
    elif target.gaps:
        shell.reading.assume(site, f"assumed `cd {target.text[:50]}` stays in this folder", target.unknowns)
    else:
        state.cwd = state.resolve(target.text)
    state.folders += (before,) * (command == "pushd")
    state.variables["OLDPWD"] = Text(before)
    return SUCCESS


def _pwd(shell: ShellContext, words: list[Text], site: Site) -> Status:
    shell.streams.print(shell.variables.scalar("PWD") or EMPTY, Text("\n"))
    return SUCCESS


def _source(shell: ShellContext, words: list[Text], site: Site) -> Status:
    state, path = shell.state, words[1] if len(words) > 1 else EMPTY
    if re.search(r"(?:^|/)activate$", path.text):
        folder = state.resolve(path.text).removesuffix("/activate").removesuffix("/bin")
        return _activate(shell, words[2] if len(words) > 2 else Text(folder, gaps=path.gaps))
    script = None if _SETS_UP_THE_SHELL.search(path.text) else load_script(shell, path, site)
    if script is None:
        shell.reading.note_start(words)
        shell.reading.has_unread_code = True
        return Status(True, site)
    outer_files, outer_arguments = state.files, state.arguments
    state.files += (script.body.site.source.name,)
    state.arguments = words[2:] or outer_arguments
    try:
        return shell.run(script.body)
    except JumpError as jump:
        if jump.keyword != "return":
            raise
        return Status(not jump.number)
    finally:
        state.files = outer_files
        state.arguments = outer_arguments if words[2:] else state.arguments


def _activate(shell: ShellContext, environment: Text) -> Status:
    name = None if environment.gaps else environment.text
    shell.state.surroundings = replace(shell.state.surroundings, environment_name=name)
    shell.reading.has_unread_code = True
    return SUCCESS


def _conda(shell: ShellContext, words: list[Text], site: Site) -> Status:
    if len(words) > 1 and words[1].text == "activate":
        shell.reading.note_start(words)
        return _activate(shell, words[-1] if len(words) > 2 else Text("base"))
    return run_program(shell, words, site)


def _set_up(shell: ShellContext, words: list[Text], site: Site) -> Status:
    shell.reading.has_unread_code |= words[0].text == "module"
    shell.reading.note_start(words)
    return SUCCESS


def _eval(shell: ShellContext, words: list[Text], site: Site) -> Status:
    code = joined(words[1:])
    if code.gaps and not code.certain.strip():
        shell.reading.has_unread_code = True
        return Status(True, site)
    return shell.run(shell.parse(code).body)


def _exec(shell: ShellContext, words: list[Text], site: Site) -> Status:
    if len(words) == 1:
        return SUCCESS
    status = run_program(shell, words[1:], site)
    if shell.reading.best_rank >= TRAINING:
        raise JumpError("exit", 0)
    return status


def _command(shell: ShellContext, words: list[Text], site: Site) -> Status:
    if len(words) == 1 or words[1].text.startswith("-"):
        return probe(shell, words, site)
    return (
        BUILTINS.get(words[1].text, run_program)(shell, words[1:], site)
        if words[1].text not in ("command", "builtin")
        else SUCCESS
    )


def _test(shell: ShellContext, words: list[Text], site: Site) -> Status:
    return run_test(words[1:-1] if words[0].text == "[" else words[1:], site, shell.expander)


def _let(shell: ShellContext, words: list[Text], site: Site) -> Status:
    expression = joined(words[1:], ",")
    try:
        return Status(bool(shell.variables.calculate(known(expression), site)))
    except UnknownValueError as error:
        shell.forget_targets(expression.text, error.gaps)
    except ArithmeticError as error:
        shell.reading.mishap("arithmetic", site, str(error))
    return FAILURE


def _getopts(shell: ShellContext, words: list[Text], site: Site) -> Status:
    variables, arguments = shell.variables, words[3:] or shell.state.arguments
    index = _number([EMPTY, variables.scalar("OPTIND") or EMPTY], 1) or 1
    cluster = variables.get(" getopts")  # How far into `-abc` it has read; no script can spell this name.
    letter_at = len(cluster.items) + 1 if isinstance(cluster, Array) else 1
    word = arguments[index - 1] if index <= len(arguments) else EMPTY
    if len(words) < 3 or not word.text.startswith("-") or word.text in ("-", "--") or letter_at >= len(word.text):
        variables.set("OPTIND", Text(str(index + (word.text == "--"))))
        return FAILURE
    letter, is_finished = word.text[letter_at], letter_at + 1 == len(word.text)
    value = None
    if f"{letter}:" in words[1].text:
        value = next(iter(arguments[index:]), EMPTY) if is_finished else word.slice(letter_at + 1, len(word.text))
        index, is_finished = index + is_finished, True
    shell.state.variables[" getopts"] = None if is_finished else Array(dict.fromkeys(range(letter_at), EMPTY))
    variables.set("OPTARG", value or EMPTY)
    variables.set("OPTIND", Text(str(index + is_finished)))
    variables.set(words[2].text, Text(letter if letter in words[1].text else "?"))
    return SUCCESS


BUILTINS: dict[str, Builtin] = {
    **dict.fromkeys((":", "true", "trap", "wait", "umask", "shopt", "alias", "disown"), lambda *_: SUCCESS),
    **dict.fromkeys(DECLARATIONS, lambda shell, words, _: declare(shell, words)),
    **dict.fromkeys(("break", "continue", "return"), _jump),
    **dict.fromkeys(("cd", "pushd", "popd"), _cd),
    **dict.fromkeys(("source", "."), _source),
    **dict.fromkeys(("conda", "mamba", "micromamba"), _conda),
    **dict.fromkeys(("command", "builtin"), _command),
    **dict.fromkeys(("[", "test"), _test),
    **dict.fromkeys(("mapfile", "readarray"), printing.mapfile),
    "false": lambda *_: FAILURE,
    "exit": _exit,
    "set": _set,
    "shift": _shift,
    "unset": _unset,
    "pwd": _pwd,
    **dict.fromkeys(("module", "ulimit"), _set_up),
    "eval": _eval,
    "exec": _exec,
    "let": _let,
    "getopts": _getopts,
    "echo": printing.echo,
    "printf": printing.printf,
    "cat": printing.cat,
    "tee": printing.tee,
    "read": printing.read,
}
