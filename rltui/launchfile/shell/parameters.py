"""Every form of `${...}`."""

from __future__ import annotations

from typing import Protocol

from rltui.launchfile.shell.escapes import spelt_inside
from rltui.launchfile.shell.patterns import occurrences, trimmed
from rltui.launchfile.shell.state import Reading
from rltui.launchfile.shell.syntax import Parameter, RawWord
from rltui.launchfile.shell.text import EMPTY, Gap, Site, Text, joined
from rltui.launchfile.shell.variables import UnknownValueError, Variables, known

Expanded = Text | list[Text] | RawWord
"""One value, an array's values, or a default that is still to be expanded."""


class OperandExpander(Protocol):
    """Expands the words inside a `${...}`, which may hold more of them."""

    reading: Reading
    variables: Variables

    def text(self, word: RawWord) -> Text: ...

    def pattern(self, word: RawWord) -> Text: ...

    def number(self, word: RawWord, site: Site) -> int: ...


def expand_parameter(parameter: Parameter, expander: OperandExpander) -> Expanded:
    """Raises UnknownValueError."""
    is_bare = not (parameter.operator or parameter.prefix or parameter.index)
    if is_bare and isinstance(assigned := expander.variables.get(parameter.name), Text):
        return assigned
    if parameter.operator == "invalid" or not parameter.name:
        expander.reading.mishap("bad-substitution", parameter.site)
        raise UnknownValueError((Gap("substitution"),))
    index = known(expander.text(parameter.index)) if parameter.index else None
    value = _look_up(parameter, index, expander)
    if parameter.operator[-1:] in ("-", "=", "+", "?"):
        result = _with_default(parameter, value, expander)
    elif value is None and parameter.operator == "~":
        result = Text("~")
    elif value is None:
        raise UnknownValueError(expander.variables.unset_gap(parameter.name, parameter.site))
    elif parameter.prefix == "#":
        result = Text(str(_length(value)))
    elif parameter.operator == "~":
        result = Text("~") if isinstance(value, Text) and value.gaps else value
    elif isinstance(value, list):
        result = _transformed_all(parameter, value, expander)
    else:
        result = _transformed(parameter, value, expander)
    if isinstance(result, list) and "*" in (parameter.name, index) and parameter.site.quote:
        return joined(result, expander.variables.separators()[:1])
    return result


def _length(value: Text | list[Text]) -> int:
    if isinstance(value, Text):
        return len(known(value))
    for item in value:
        if item.gaps and not item.certain:
            known(item)  # It may stand for any number of words.
    return len(value)


def _look_up(parameter: Parameter, index: str | None, expander: OperandExpander) -> Text | list[Text] | None:
    variables, name = expander.variables, parameter.name
    if parameter.prefix == "!" and index in ("@", "*"):
        return [Text(str(key)) for key in variables.array(name).ordered_keys()]
    if parameter.prefix == "!":
        target = variables.scalar(name)
        if target is None:
            return None
        name, _, rest = known(target).partition("[")
        index = rest[:-1] if rest else None
    if name in ("@", "*") or index in ("@", "*"):
        array = variables.array(name)
        return [array.items[key] for key in array.ordered_keys()]
    if index is None:
        return variables.scalar(name)
    if isinstance(first := variables.scalar(name), Text) and first.gaps and len(variables.array(name).items) == 1:
        known(first)  # An array read from an unknown may have any length.
    return variables.element(name, index) or (None if variables.get(name) is None else _missing_element(parameter))


def _missing_element(parameter: Parameter) -> Text | None:
    return None if parameter.operator else EMPTY


def _with_default(parameter: Parameter, value: Text | list[Text] | None, expander: OperandExpander) -> Expanded:
    operand, sign = parameter.operand or EMPTY, parameter.operator[-1]
    values = [] if value is None else value if isinstance(value, list) else [value]
    is_missing = not values or (parameter.operator[0] == ":" and len(values) == 1 and values[0].is_null)
    if sign == "+":
        return ([] if isinstance(value, list) else EMPTY) if is_missing else operand
    if value is not None and not is_missing:
        return value
    if sign == "?":
        gaps = expander.variables.unset_gap(parameter.name, parameter.site, is_required=True)
        return Text(f"${{{parameter.name}}}", gaps=gaps)
    if sign == "=" and isinstance(operand, RawWord):
        default = expander.text(operand)
        expander.variables.set(parameter.name, default)
        return default
    return operand


def _transformed_all(parameter: Parameter, values: list[Text], expander: OperandExpander) -> list[Text]:
    if parameter.operator != ":":
        return [_transformed(parameter, value, expander) for value in values]
    if parameter.name in ("@", "*"):
        values = [Text(expander.variables.state.script), *values]
    return values[slice(*_substring(parameter, len(values), expander))]


def _substring(parameter: Parameter, size: int, expander: OperandExpander) -> tuple[int, int]:
    offset = expander.number(parameter.operand, parameter.site) if parameter.operand else 0
    start = min(offset, size) if offset >= 0 else size + offset if size + offset >= 0 else size
    length = expander.number(parameter.second, parameter.site) if parameter.second else size
    return start, max(start, min(size, start + length) if length >= 0 else size + length)


def _transformed(parameter: Parameter, value: Text, expander: OperandExpander) -> Text:
    operator, spend = parameter.operator, expander.reading.spend
    if not operator or parameter.operand is None:
        return value
    text = known(value)
    if operator == ":":
        return _cut(value, *_substring(parameter, len(text), expander))
    pattern = known(expander.pattern(parameter.operand))
    if operator[0] in "#%":
        return _cut(value, *trimmed(text, operator, pattern, spend))
    if operator[0] == "/":
        replacement = expander.text(parameter.second) if parameter.second else EMPTY
        pieces, at = [], 0
        for start, end in occurrences(text, operator, pattern, spend):
            pieces += [Text(text[at:start]), replacement]
            at = end
        return Text.of([*pieces, Text(text[at:])]) if pieces else value
    if operator == "@" and pattern == "Q":
        return Text("'{}'".format(spelt_inside(text, "'")))
    operator = {"@U": "^^", "@u": "^", "@L": ",,"}.get(operator + pattern, operator)
    if operator[0] not in "^,":
        raise UnknownValueError((Gap(parameter.name),))
    size = len(text) if len(operator) == 2 else 1
    return Text((text[:size].upper() if operator[0] == "^" else text[:size].lower()) + text[size:])


def _cut(value: Text, start: int, end: int) -> Text:
    """Keeps the origin of an option's value, as in `${1#*=}`. Any other cut is a value of its own."""
    if end == len(value.text) and (start == 0 or value.text[start - 1] == "="):
        return value.slice(start, end)
    return Text(value.text[start:end])
