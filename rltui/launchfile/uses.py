"""The inherited variables and the files that a launch may use, for sending it to another machine.

Every branch counts, since the job may take one that the plan didn't. Comments don't, nor does what is only printed.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from rltui.findings import InputError
from rltui.launchfile.launch import Launch
from rltui.launchfile.read.evaluation import Evaluation
from rltui.launchfile.shell import syntax

_COMMENT = re.compile(r"(?:^|\s)#.*")
_REFERENCE = re.compile(r"\$\{?(?:(?:oc\.)?env:\s*)?(\w+)")
_PATH = re.compile(r"[\w./@+~-]+")
_CONFIG_SUFFIXES = (".yaml", ".yml", ".json", ".toml")


class _WatchedEnvironment(dict[str, str]):
    def __init__(self, values: Mapping[str, str]) -> None:
        super().__init__(values)
        self.asked_for: set[str] = set()

    def get(self, name: str, default: Any = None) -> Any:
        self.asked_for.add(name)
        return super().get(name, default)


class Uses:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._environment = _WatchedEnvironment(launch.opening.environment)
        watched = replace(launch, opening=replace(launch.opening, environment=self._environment))
        evaluation = Evaluation(watched, frozenset())
        self._started: list[str] = []
        self._is_followed = False
        with suppress(InputError):  # A script that is too much to follow is still sent, by what is written in it.
            for path in launch.files.keys() - launch.generated.keys():
                if not path.endswith(_CONFIG_SUFFIXES):
                    evaluation.load(path)
            evaluation.run(evaluation.scripts[launch.path].script, seeks_launch=False)
            self._started, self._is_followed = evaluation.reading.started, True
        self._bodies = [meant.script.body for meant in evaluation.scripts.values()]
        self._nodes = [node for body in self._bodies for node in _walk(body)]
        self._unparsed = [text for path, text in launch.files.items() if path not in evaluation.scripts]

    def variables(self) -> set[str]:
        named = {node.name for node in self._nodes if isinstance(node, syntax.Parameter)}
        named.update(name for text in self._plain_texts() for name in _REFERENCE.findall(text))
        for node in self._nodes:
            if isinstance(node, syntax.Arithmetic):
                named.update(re.findall(r"\w+", node.expression.site.written))
            elif _program(node) in ("export", "printenv"):
                named.update(word.site.written for word in node.words[1:])
        if any(isinstance(node, syntax.Parameter) and node.prefix == "!" for node in self._nodes):
            named |= self._environment.asked_for
        overwritten = {name for body in self._bodies for name in _always_assigned(body)} if self._is_followed else set()
        return (named - (overwritten - self._environment.asked_for)) & self._environment.keys()

    def set_outright(self) -> set[str]:
        """Variables that the script sets whatever branch it takes, and whatever they held before."""
        commands = (node for node in self._nodes if isinstance(node, syntax.Simple) and node.words)
        names = {assignment.name for command in commands for assignment in command.assignments}
        names.update(name for body in self._bodies for name in _always_assigned(body))
        read = {node.name for node in self._nodes if isinstance(node, syntax.Parameter)}
        return names - (read & self._environment.asked_for)

    def paths(self, settings: Iterable[str] = ()) -> set[str]:
        """Absolute. Most are mere words, and name no file."""
        launch = self._launch
        values = [*(word.text for word in (*launch.words, *launch.env.values())), *launch.args, *settings]
        values += self._plain_texts()
        names = {*values, *(value.partition("=")[2] for value in values)}
        names.update(name for text in (*values, *self._started) for name in _PATH.findall(text))
        folders = {launch.cwd, launch.opening.cwd, posixpath.dirname(launch.path)}
        paths = {posixpath.normpath(posixpath.join(folder, name)) for folder in folders for name in names if name}
        for path in [path for path in paths if path.endswith(".py")]:
            if self._loads_dotenv(path):  # python-dotenv looks in each folder above the file that calls it.
                paths.update(f"{folder}/.env" for folder in (launch.cwd, *PurePosixPath(path).parents))
        return (paths - {launch.output_file}) | set(launch.files)

    def _loads_dotenv(self, path: str) -> bool:
        with suppress(InputError):
            return "dotenv" in _COMMENT.sub("", self._launch.opening.disk.text(path) or "")
        return False

    def _plain_texts(self) -> Iterator[str]:
        """What the shell passes on as it is, and another shell or a config loader may yet read."""
        for node in self._nodes:
            if isinstance(node, syntax.Characters):
                yield _COMMENT.sub("", node.value.text)
        yield from (_COMMENT.sub("", text) for text in self._unparsed)
        yield from (_COMMENT.sub("", text.text) for text in self._launch.generated.values())
        yield from (word.text for word in self._launch.words)


def _program(node: object) -> str | None:
    return node.words[0].site.written if isinstance(node, syntax.Simple) and node.words else None


def _walk(root: syntax.Block) -> Iterator[Any]:
    waiting: list[tuple[Any, bool]] = [(root, False)]
    while waiting:
        node, is_printed = waiting.pop()
        if type(node) in (list, tuple):
            waiting += ((item, is_printed) for item in node)
        elif is_dataclass(node) and not (is_printed and isinstance(node, syntax.Characters)):
            yield node
            if isinstance(node, syntax.Simple):
                is_printed = _program(node) in ("echo", "printf", ":")
            waiting += ((getattr(node, field.name), is_printed) for field in fields(node))


def _always_assigned(body: syntax.Block) -> Iterator[str]:
    for command in body.commands:
        if isinstance(command, syntax.Simple):
            words = command.words or command.assignments
            yield from (word.name for word in words if isinstance(word, syntax.Assignment))
