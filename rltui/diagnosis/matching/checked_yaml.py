"""Reads the YAML files that say how to read a log, with errors that say where and what to write."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from rltui.diagnosis.matching.yaml_lines import NumberedMapping, load_yaml
from rltui.findings import InputError
from rltui.logs.line import printable
from rltui.logs.patterns import Pattern

MAX_FILE_BYTES = 1 << 20
MAX_NESTING = 200


class RuleFileError(InputError):
    def __init__(self, path: Path, line: int, problem: str) -> None:
        self.path, self.line, self.problem = path, line, printable(problem)
        super().__init__(f"{path}:{line}: {self.problem}")


@contextmanager
def noting_problem(path: Path, problems: list[RuleFileError]) -> Iterator[None]:
    """Whatever is wrong with one file must not keep a log from being read with the others."""
    try:
        yield
    except RuleFileError as problem:
        problems.append(problem)
    except InputError as error:
        problems.append(RuleFileError(path, getattr(error, "line", None) or 1, str(error)))
    except Exception as error:
        problems.append(RuleFileError(path, 1, f"The file can't be used. {type(error).__name__}: {str(error)[:200]}"))


class Fields:
    """A mapping from the file, whose getters raise errors that say where and what to write."""

    def __init__(self, value: object, what: str, known: Collection[str] | None, path: Path, line: int) -> None:
        self._what, self._path = what, path
        self._line = value.line if isinstance(value, NumberedMapping) else line
        if not isinstance(value, dict):
            raise self.error("must be a mapping of fields")
        self.values: dict[Any, Any] = value
        for name in value if known else ():
            self.check_choice("field", name, known or ())

    def error(self, problem: str) -> RuleFileError:
        return RuleFileError(self._path, self._line, f"{self._what} {problem}.")

    def check_choice(self, name: str, value: object, choices: Collection[str]) -> None:
        if value not in choices:
            close = get_close_matches(str(value), choices, 1)
            advice = f"Write {close[0]}" if close else f"Choose from {', '.join(choices)}"
            raise self.error(f"has an unknown {name}, {str(value)[:60]!r}. {advice}")

    def text(self, name: str, default: str | None = None) -> str:
        value = self.values.get(name, default)
        if not isinstance(value, str) or not (value.strip() or default is not None):
            raise self.error(f"needs a {name}" if value in (None, "") else f"needs text for {name}. Put it in quotes")
        return value

    def choice(self, name: str, kind: object, default: str | None = None) -> Any:
        value = self.text(name, default)
        self.check_choice(name, value, get_args(kind))
        return value

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.values.get(name, default)
        if not isinstance(value, bool):
            raise self.error(f"needs true or false for {name}")
        return value

    def items(self, name: str) -> list[Any]:
        value = self.values.get(name)
        return value if isinstance(value, list) else [] if value is None else [value]

    def texts(self, name: str, choices: Collection[str] = ()) -> tuple[Any, ...]:
        for value in self.items(name):
            if not isinstance(value, str):
                raise self.error(f"needs text, or a list of texts, for {name}. Put it in quotes")
            if choices:
                self.check_choice(name.removesuffix("s"), value, choices)
        return tuple(self.items(name))

    def pattern(self, name: str) -> Pattern | None:
        try:
            if "(?<" in self.text(name, ""):
                re.compile(self.text(name))  # Only compiling finds a look-behind of no fixed width.
            return Pattern(self.text(name)) if name in self.values else None
        except (re.error, RecursionError, OverflowError) as error:
            raise self.error(f"has a bad regular expression in {name}: {error}") from error

    def child(self, value: object, what: str, known: Collection[str] | None = None) -> Fields:
        return Fields(value, what, known, self._path, self._line)

    def mapping(self, name: str) -> Fields:
        return self.child(self.values.get(name, {}), f"{self._what}: {name}")


def load_file(path: Path) -> object:
    import yaml

    try:
        if path.is_fifo():
            raise RuleFileError(path, 1, "It is a pipe, not a file.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise RuleFileError(path, 1, "The file is over 1 MiB. Split it.")
        data = path.read_bytes()
        if re.search(rb"(?:[\[{-]\s*){%d}" % MAX_NESTING, data.replace(b"--", b"")):
            raise RuleFileError(path, 1, "The file is nested too deeply to be read.")
        return load_yaml(data)
    except OSError as error:
        raise RuleFileError(path, 1, f"The file can't be read: {error.strerror}.") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise RuleFileError(path, mark.line + 1 if mark else 1, f"The file is not valid YAML: {problem}.") from error
