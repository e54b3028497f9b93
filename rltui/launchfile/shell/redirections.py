"""Redirections, and the files that a script writes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from rltui.launchfile.shell import syntax
from rltui.launchfile.shell.context import ShellContext
from rltui.launchfile.shell.state import Surroundings
from rltui.launchfile.shell.text import EMPTY, Gap, Text


def file_text(shell: ShellContext, path: Text) -> Text:
    """A file that the script wrote itself. Any other may have changed by the time it runs."""
    return shell.reading.written.get(shell.state.resolve(path.text)) or output_of(shell, "cat")


def output_of(shell: ShellContext, name: str) -> Text:
    """What a program that only running could tell prints, unless the user supplied it."""
    if name in shell.reading.supplied:
        return Text(shell.reading.supplied[name] + "\n" * bool(shell.reading.supplied[name]))
    return Text(f"$({name})", gaps=(Gap(name),))


def write_file(shell: ShellContext, path: Text, content: Text, appends: bool, first_call: int, is_copy: bool) -> None:
    """Also marks the file as the log of the programs started since `first_call`."""
    reading, absolute = shell.reading, shell.state.resolve(path.text)
    if _is_file(path):
        reading.written[absolute] = Text.of([file_text(shell, path), content]) if appends else content
        reading.spend(len(reading.written[absolute].text) // 100)
    reading.spend(len(reading.calls) - first_call)
    for call in reading.calls[first_call:]:
        call.surroundings = _writing_to(shell, call.surroundings, path, is_copy)


def _is_file(path: Text) -> bool:
    return not path.text.startswith("/dev/") or path.text.startswith("/dev/shm/")


def _writing_to(shell: ShellContext, around: Surroundings, path: Text, is_copy: bool) -> Surroundings:
    if _is_file(path) and (around.output_file is None or around.output_is_copy):
        # A path that begins with an unknown may turn out to be absolute.
        absolute = path.text if path.gaps and path.text[0] in "$`" else shell.state.resolve(path.text)
        return replace(around, output_file=absolute, output_is_copy=is_copy)
    return replace(around, output_is_copy=False) if path.text == "/dev/null" and not is_copy else around


@contextmanager
def redirected(shell: ShellContext, command: syntax.Redirected) -> Iterator[None]:
    outer, first_call = shell.streams, len(shell.reading.calls)
    streams, target, appends, is_copy = replace(outer), None, False, False
    for redirect in command.redirects:
        if redirect.operator.startswith("<"):
            streams.stdin = [_input(shell, redirect)]
        elif redirect.descriptor in ("", "1"):
            streams.stdout = []
            target, appends = _output_path(shell, redirect), redirect.operator.endswith(">>")
            is_copy = _process(redirect) is not None
    if target and _is_bare_exec(command.command):
        shell.state.surroundings = _writing_to(shell, shell.state.surroundings, target, is_copy)
    shell.streams = streams
    try:
        yield
    finally:
        shell.streams = outer
        if target:
            write_file(
                shell,
                target,
                Text.of(streams.stdout or []),
                appends,
                first_call if outer.feeding is None else outer.feeding,
                is_copy,
            )


def _is_bare_exec(command: syntax.Command) -> bool:
    return isinstance(command, syntax.Simple) and [word.site.written for word in command.words] == ["exec"]


def _process(redirect: syntax.Redirect) -> syntax.Block | None:
    part = next(iter(redirect.target.parts), None)
    return part.body if isinstance(part, syntax.Substitution) and part.is_process else None


def _input(shell: ShellContext, redirect: syntax.Redirect) -> Text:
    if process := _process(redirect):
        return shell.capture(process)
    value = shell.expander.text(redirect.target)
    if redirect.operator == "<<<":
        return Text.of([value, Text("\n")])
    if redirect.operator.startswith("<<"):
        return value
    return EMPTY if value.text == "/dev/null" else file_text(shell, value)


def _output_path(shell: ShellContext, redirect: syntax.Redirect) -> Text | None:
    if process := _process(redirect):
        tee = next(iter(process.commands), None)
        is_tee = isinstance(tee, syntax.Simple) and tee.site.written.startswith("tee ")
        last = tee.words[-1] if isinstance(tee, syntax.Simple) and is_tee else None
        return shell.expander.text(last) if isinstance(last, syntax.RawWord) else None
    path = shell.expander.text(redirect.target)
    return None if redirect.operator == ">&" and (path.text.isdecimal() or path.text == "-") else path
