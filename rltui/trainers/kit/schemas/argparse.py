"""Reads a script's flags from its `add_argument` calls, without running it."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from rltui.trainers.config import Unknown
from rltui.trainers.flags import Flag, FlagType
from rltui.trainers.kit.schemas.python_source import parse_python

COMPUTED = Unknown("computed at start-up")
LONGEST_LOOP = 16

_TYPES: dict[str, FlagType] = {"int": "int", "float": "float", "str": "str", "bool": "non-empty"}
_SWITCHES = {"store_true": True, "store_false": False}
_OPERATORS: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def read_flags(source: str) -> list[Flag]:
    """In the order declared. A default that only running could tell is `COMPUTED`."""
    tree = parse_python(source)
    try:
        return [] if tree is None else list(_flags_in(tree, {}))
    except RecursionError:
        return []


def _flags_in(node: ast.AST, names: Mapping[str, object]) -> Iterator[Flag]:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "add_argument":
        yield from _declared(node, names)
    elif isinstance(node, ast.For) and isinstance(node.target, ast.Name) and len(names) < 2:
        items = _evaluate(node.iter, names)
        for item in items[:LONGEST_LOOP] if isinstance(items, list) else [COMPUTED]:
            for statement in node.body:
                yield from _flags_in(statement, {**names, node.target.id: item})
    else:
        for child in ast.iter_child_nodes(node):
            yield from _flags_in(child, names)


def _declared(call: ast.Call, names: Mapping[str, object]) -> Iterator[Flag]:
    spellings = tuple(name for arg in call.args if isinstance(name := _evaluate(arg, names), str) and name[:1] == "-")
    if not spellings:
        return
    written = {keyword.arg: keyword.value for keyword in call.keywords}
    options = {name: _evaluate(node, names) for name, node in written.items()}
    long_name = next((name for name in spellings if name.startswith("--")), spellings[0])
    dest = options.get("dest")
    key = dest if isinstance(dest, str) else long_name.lstrip("-").replace("-", "_")
    action = options.get("action")
    if isinstance(action, str) and action in _SWITCHES:
        const = _SWITCHES[action]
        yield Flag(key, spellings, "bool", options.get("default", not const), nargs=0, const=const)
    elif action in ("store_const", "count"):
        yield Flag(key, spellings, "other", options.get("default"), nargs=0, const=options.get("const", COMPUTED))
    elif "action" in written and ast.unparse(written["action"]).endswith("BooleanOptionalAction"):
        yield Flag(key, spellings, "bool", options.get("default"), nargs=0, const=True)
        yield Flag(key, (f"--no-{long_name[2:]}",), "bool", options.get("default"), nargs=0, const=False)
    else:
        nargs, choices = options.get("nargs"), options.get("choices")
        yield Flag(
            key,
            spellings,
            _TYPES.get(ast.unparse(written["type"]), "other") if "type" in written else "str",
            options.get("default"),
            nargs=nargs if isinstance(nargs, int | str) else "*" if nargs is COMPUTED or action is COMPUTED else None,
            const=options.get("const"),
            choices=tuple(choices) if isinstance(choices, list) else (),
            required=options.get("required") is True,
            appends=action in ("append", "extend"),
        )


def _evaluate(node: ast.expr, names: Mapping[str, object]) -> object:
    try:
        return _constant(node, names)
    except (LookupError, TypeError, ValueError, ArithmeticError):
        return COMPUTED


def _constant(node: ast.expr, names: Mapping[str, object]) -> Any:
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.Name(id=name) if names[name] is not COMPUTED:
            return names[name]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_constant(item, names) for item in items]
        case ast.JoinedStr(values=parts):
            return "".join(str(_constant(part, names)) for part in parts)
        case ast.FormattedValue(value=inner, format_spec=None):
            return _constant(inner, names)
        case ast.UnaryOp(op=ast.USub(), operand=inner):
            return -_constant(inner, names)
        case ast.BinOp(left=left, op=sign, right=right):
            operands = _constant(left, names), _constant(right, names)
            if all(isinstance(operand, int | float) for operand in operands):
                return _OPERATORS[type(sign)](*operands)
        case ast.IfExp(test=ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]), body=then, orelse=otherwise):
            return _constant(then if _constant(left, names) == _constant(right, names) else otherwise, names)
        case ast.Call(func=ast.Name(id="int" | "float" as cast), args=[inner]):
            return (int if cast == "int" else float)(_constant(inner, names))
    raise ValueError(type(node).__name__)
