"""Runs chosen definitions of a trainer's source on a CPU, with mocks for all that they don't define."""

from __future__ import annotations
import __future__

import ast
import builtins
import importlib
import sys
from typing import Any
from unittest.mock import MagicMock


class Namespace(dict[str, Any]):
    def __init__(self, modules: dict[str, Any] | None = None, **names: Any) -> None:
        super().__init__(names, __name__="__main__", print=lambda *_, **__: None)
        self.modules = modules or {}
        self["__builtins__"] = {**vars(builtins), "__import__": self._import}

    def __missing__(self, name: str) -> Any:
        if hasattr(builtins, name):
            raise KeyError(name)
        return self.setdefault(name, MagicMock(name=name))

    def _import(self, name: str, *arguments: Any) -> Any:
        if name in self.modules:
            return self.modules[name]
        if name.partition(".")[0] in sys.stdlib_module_names:
            return importlib.__import__(name, *arguments)
        return MagicMock(name=name)

    def run(self, source: str | None) -> Namespace:
        exec(compile(source or "", "<trainer>", "exec"), self)
        return self

    def define(self, source: str | None, *names: str) -> Namespace:
        """Functions, methods or classes by name, without their decorators and base classes."""
        kinds = (ast.FunctionDef, ast.ClassDef)
        body = [node for node in ast.walk(ast.parse(source or "")) if isinstance(node, kinds) and node.name in names]
        for node in body:
            node.decorator_list = []
            if isinstance(node, ast.ClassDef):
                node.bases = []
        exec(compile(ast.Module(list(body), []), "<trainer>", "exec", __future__.annotations.compiler_flag), self)
        return self
