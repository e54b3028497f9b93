"""Renders a model's chat template as transformers would, in a sandbox and within bounds."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.ext import loopcontrols
from jinja2.sandbox import ImmutableSandboxedEnvironment

MOST_CALLS = 200_000
MOST_REPEATS = 10_000


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" or any(isinstance(side, int) and side > MOST_REPEATS for side in (left, right)):
            _refuse("it computes too much")
        return super().call_binop(context, operator, left, right)


class ChatTemplate:
    """Anything that the template does wrong is a TemplateError."""

    def __init__(self, source: str, special_tokens: Mapping[str, str]) -> None:
        sandbox = _Sandbox(trim_blocks=True, lstrip_blocks=True, extensions=[loopcontrols])
        sandbox.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})
        sandbox.globals.update(special_tokens, raise_exception=_refuse, strftime_now=datetime.now().strftime)
        # These tags only mark the assistant's tokens.
        source = source.replace("endgeneration ", "endif ").replace("% generation ", "% if true ")
        self._template = sandbox.from_string(source.replace("%- generation ", "%- if true "))
        self._proven = False

    def render(self, messages: Sequence[object]) -> str:
        try:
            text = self._render(messages) if self._proven else self._render_counting_steps(messages)
        except (TypeError, ValueError, ArithmeticError, LookupError, AttributeError, RecursionError) as error:
            _refuse(str(error))
        self._proven = True
        return text

    def _render(self, messages: Sequence[object]) -> str:
        return self._template.render(messages=messages, add_generation_prompt=True)

    def _render_counting_steps(self, messages: Sequence[object]) -> str:
        """Jinja's sandbox bounds one loop but not loops within loops, and counting is too slow for every row."""
        steps = iter(range(MOST_CALLS))

        def count(*_: object) -> Any:
            return count if next(steps, None) is not None else _refuse("it loops too long")

        before = sys.gettrace()
        sys.settrace(count)
        try:
            return self._render(messages)
        finally:
            sys.settrace(before)


def _refuse(reason: str) -> NoReturn:
    raise TemplateError(reason)
