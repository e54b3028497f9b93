"""Finds the agent's functions by name, for callers that may be on another machine."""

from __future__ import annotations

from importlib import import_module
from typing import Any, Mapping


class RefusalError(Exception):
    """Something the user can put right. Its text is one line, and reaches them as an InputError."""


def dispatch(function: str, arguments: Mapping[str, Any]) -> Any:
    module, _, name = function.rpartition(".")
    return getattr(import_module(f"rltui.agent.{module}"), name)(**arguments)
