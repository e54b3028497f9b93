"""Bash's 64-bit integer arithmetic."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import Protocol

from rltui.launchfile.limits import NESTING

_TOKEN = re.compile(
    r"\d[\w#]*|[A-Za-z_]\w*(?:\[[^\]]*\])?|<<=|>>=|\*\*|\+\+|--|&&|\|\||<<|>>|[-+*/%&|^<>=!]=|\S", re.ASCII
)
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=")
_UNARY: dict[str, Callable[[int], int]] = {"-": operator.neg, "+": operator.pos, "!": operator.not_, "~": operator.inv}


def divide(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ArithmeticError("an exponent is negative")
    return pow(base, exponent, 1 << 64)


_LEVELS: list[dict[str, Callable[[int, int], int]]] = [
    {"||": lambda left, right: bool(left or right)},
    {"&&": lambda left, right: bool(left and right)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    {"<<": lambda left, right: left << right % 64, ">>": lambda left, right: left >> right % 64},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": divide, "%": lambda left, right: left - divide(left, right) * right},
    {"**": _power},
]
_BINARY = {sign: (level, apply) for level, signs in enumerate(_LEVELS) for sign, apply in signs.items()}


class ArithmeticVariables(Protocol):
    def read(self, name: str, may_be_unset: bool) -> str: ...

    def write(self, name: str, value: int) -> None: ...


def calculate(expression: str, variables: ArithmeticVariables, depth: int = 0) -> int:
    """Raises ArithmeticError where bash reports an error."""
    calculation = _Calculation(_TOKEN.findall(expression), variables, depth)
    value = calculation.sequence() if calculation.tokens else 0
    if calculation.peek():
        raise ArithmeticError("bash counts in whole numbers" if calculation.peek() == "." else "it is malformed")
    return value


def _wrapped(value: int) -> int:
    return (value + (1 << 63)) % (1 << 64) - (1 << 63)


def _number(token: str) -> int:
    base, _, digits = token.rpartition("#")
    try:
        return _wrapped(
            int(digits, int(base) if base else 16 if digits[:2] in ("0x", "0X") else 8 if digits[0] == "0" else 10)
        )
    except (ValueError, IndexError):
        raise ArithmeticError(f"{token[:20]} is no whole number") from None


class _Calculation:
    def __init__(self, tokens: list[str], variables: ArithmeticVariables, depth: int) -> None:
        self.tokens = tokens
        self.variables = variables
        self.depth = depth
        self.at = 0
        self.is_live = True
        """False in a branch that is parsed but not taken."""

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.at + ahead] if self.at + ahead < len(self.tokens) else ""

    def take(self, *tokens: str) -> str:
        token = self.peek()
        if tokens and token not in tokens:
            return ""
        self.at += 1
        return token

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise ArithmeticError(f"{token} is missing")

    def nested(self, read: Callable[[], int], is_taken: bool = True) -> int:
        if self.depth > NESTING:
            raise ArithmeticError("it is nested too deeply")
        was_live, self.is_live = self.is_live, self.is_live and is_taken
        self.depth += 1
        value = read()
        self.depth -= 1
        self.is_live = was_live
        return value

    def sequence(self) -> int:
        value = self.expression()
        while self.take(","):
            value = self.expression()
        return value

    def expression(self) -> int:
        if self.peek(1) in _ASSIGNMENTS:
            name, sign = self.take(), self.take()[:-1]
            value = self.nested(self.expression)
            return self.store(name, self.apply(sign, self.load(name, True), value) if sign else value)
        value = self.binary(0)
        if not self.take("?"):
            return value
        if_true = self.nested(self.expression, bool(value))
        self.expect(":")
        if_false = self.nested(self.expression, not value)
        return if_true if value else if_false

    def binary(self, lowest: int) -> int:
        value = self.unary()
        while self.peek() in _BINARY and _BINARY[self.peek()][0] >= lowest:
            value = self.with_right_side(value, self.take())
        return value

    def with_right_side(self, left: int, sign: str) -> int:
        is_taken = {"&&": bool(left), "||": not left}.get(sign, True)
        return self.apply(sign, left, self.nested(lambda: self.binary(_BINARY[sign][0] + (sign != "**")), is_taken))

    def apply(self, sign: str, left: int, right: int) -> int:
        if self.is_live and sign in ("/", "%") and not right:
            raise ArithmeticError("it divides by zero")
        return _wrapped(_BINARY[sign][1](left, right)) if self.is_live else 0

    def unary(self) -> int:
        token = self.take()
        if token in _UNARY:
            return _wrapped(_UNARY[token](self.nested(self.unary)))
        if token in ("++", "--"):
            if not self.peek()[:1].isidentifier():
                return self.nested(self.unary)
            return self.store(self.peek(), self.apply(token[0], self.load(self.take(), True), 1))
        if token == "(":
            value = self.nested(self.sequence)
            self.expect(")")
            return value
        if token[:1].isdigit():
            return _number(token)
        if not token[:1].isidentifier():
            raise ArithmeticError("an operand is missing")
        step = self.take("++", "--")
        value = self.load(token, bool(step))
        if step:
            self.store(token, self.apply(step[0], value, 1))
        return value

    def load(self, name: str, may_be_unset: bool) -> int:
        if not self.is_live:
            return 0
        return self.nested(lambda: calculate(self.variables.read(name, may_be_unset), self.variables, self.depth))

    def store(self, name: str, value: int) -> int:
        if self.is_live:
            self.variables.write(name, value)
        return value
