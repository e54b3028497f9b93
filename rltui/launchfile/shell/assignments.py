"""`NAME=value`, and `export`, `local` and `declare`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from rltui.launchfile.shell.braces import counted
from rltui.launchfile.shell.context import ShellContext
from rltui.launchfile.shell.state import SUCCESS, Array, Status
from rltui.launchfile.shell.syntax import Assignment, RawWord
from rltui.launchfile.shell.text import EMPTY, Gap, Text
from rltui.launchfile.shell.variables import UnknownValueError, known, next_index


def assign(shell: ShellContext, assignment: Assignment) -> None:
    variables, name = shell.variables, assignment.name
    with suppress(UnknownValueError, ArithmeticError):
        if isinstance(assignment.value, list):
            variables.set(name, _array(shell, assignment, assignment.value))
            return
        value = _scalar(shell, assignment, assignment.value)
        if assignment.index:
            variables.set_element(name, known(shell.expander.text(assignment.index)), value)
        else:
            variables.set(name, value)


def _scalar(shell: ShellContext, assignment: Assignment, word: RawWord) -> Text:
    reading, name = shell.reading, assignment.name
    assumed = len(reading.assumptions)
    value = shell.expander.text(word)
    if name in shell.state.integers and not value.gaps:
        before = f"{name}+" if assignment.appends else ""
        return Text.of(
            [
                Text(
                    str(shell.variables.calculate(f"{before}({value.text or 0})", word.site)),
                    word.site._replace(kind="piece"),
                )
            ]
        )
    if assignment.appends:
        index = f"[{known(shell.expander.text(assignment.index))}]" if assignment.index else ""
        return Text.of([shell.variables.scalar(name + index) or EMPTY, value])
    if not value.gaps and len(reading.assumptions) <= assumed:
        return value
    needs_running = any(gap.unset_at is None for gap in value.gaps) and _runs_a_command(word)
    if name in reading.supplied and (needs_running or (len(reading.assumptions) > assumed and reading.supplied[name])):
        del reading.assumptions[assumed:]
        return Text.given("variable", name, reading.supplied[name])
    if len(reading.assumptions) > assumed and not value.gaps:
        reading.assumptions[-1] = (f"{reading.assumptions[-1][0]}, so {name}={value.text[:40]}", (name,))
    leaf = value.levels()[-1]
    if needs_running and not leaf.parts and leaf.text.startswith(("$(", "`")):
        # All of it is unknown, so the variable is the natural name to supply it under.
        return Text(value.text, word.site._replace(kind="piece"), (Gap(name),))
    return value


def _runs_a_command(word: RawWord) -> bool:
    return "$(" in word.site.written.replace("$((", "") or "`" in word.site.written


def _array(shell: ShellContext, assignment: Assignment, items: list[tuple[RawWord | None, RawWord]]) -> Array:
    before = shell.variables.array(assignment.name)
    values = dict(before.items) if assignment.appends else {}
    array = Array(values, before.is_associative)
    position = next_index(array)
    for index, word in items:
        if index is not None:
            key = shell.variables.key(array, known(shell.expander.text(index)))
            values[key] = shell.expander.text(word)
            position = key + 1 if isinstance(key, int) else position
            continue
        for field in shell.expander.fields(word):
            values[str(position) if array.is_associative else position] = field
            position += 1
        counted(range(len(values)))
    return array


def declare(shell: ShellContext, words: Sequence[Text], assignments: Sequence[Assignment] = ()) -> Status:
    state, command = shell.state, words[0].text
    options = "".join(word.text[1:] for word in words[1:] if word.text.startswith("-"))
    operands = [word for word in words[1:] if not word.text.startswith(("-", "+"))]
    if set(options) & set("fFp"):
        return SUCCESS
    is_local = bool(state.shadowed) and command not in ("export", "readonly") and "g" not in options
    valued = {each.name for each in assignments}
    for name in [*(each.name for each in assignments), *(word.text.partition("=")[0] for word in operands)]:
        if not name.isidentifier():
            shell.reading.has_unread_code = True
            continue
        if is_local and name not in state.shadowed[-1]:
            state.shadowed[-1][name] = shell.variables.get(name)
            if name not in valued:
                state.variables[name] = EMPTY
        _set_attributes(shell, name, options + "x" * (command == "export" and "n" not in options))
    for assignment in assignments:
        assign(shell, assignment)
    for word in operands:
        name, equals, _ = word.text.partition("=")
        if equals and name.isidentifier():
            shell.variables.set(name, word.slice(len(name) + 1, len(word.text)))
    return SUCCESS


def _set_attributes(shell: ShellContext, name: str, options: str) -> None:
    state = shell.state
    if "x" in options:
        state.exported.add(name)
    elif "n" in options:
        state.exported.discard(name)
    if "i" in options:
        state.integers |= {name}
    if set(options) & set("aA") and not isinstance(state.variables.get(name), Array):
        state.variables[name] = Array({}, "A" in options)
