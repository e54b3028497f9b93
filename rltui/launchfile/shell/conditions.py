"""`[ ... ]` and `[[ ... ]]`."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence

from rltui.launchfile.shell.expansion import Expander
from rltui.launchfile.shell.patterns import matches, safe_regex
from rltui.launchfile.shell.state import Array, Status
from rltui.launchfile.shell.syntax import RawWord
from rltui.launchfile.shell.text import Site, Text
from rltui.launchfile.shell.variables import UnknownValueError

_NUMERIC: dict[str, Callable[[int, int], bool]] = {
    f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
_BINARY = (*_NUMERIC, "=", "==", "!=", "=~", "<", ">", "-nt", "-ot", "-ef")
_OTHER_HARDWARE = re.compile(
    r"npu(?!t)|ascend|davinci|rocm|amd-smi|xpu|mlu|musa|hpu|hl-smi|/dev/kfd|darwin", re.IGNORECASE
)


def asks_for_other_hardware(text: str) -> bool:
    """A probe for anything but an NVIDIA GPU on Linux is taken to fail."""
    return bool(_OTHER_HARDWARE.search(re.sub(r"(?i)mmlu|input|unpu", "", text)))


def run_test(items: Sequence[RawWord | Text], site: Site, expander: Expander) -> Status:
    """Words come from `[[`, which expands them only as needed; values come from `[`."""
    test = _Test(items, site, expander)
    try:
        holds = test.either() and test.at == len(items)
    except (IndexError, ArithmeticError):
        holds = False
    return Status(holds, site if test.is_doubtful else None, tuple(dict.fromkeys(test.unknowns)), is_probe=True)


class _Test:
    def __init__(self, items: Sequence[RawWord | Text], site: Site, expander: Expander) -> None:
        self.items = items
        self.signs = [item.site.written if isinstance(item, RawWord) else item.text for item in items]
        self.site = site
        self.expander = expander
        self.at = 0
        self.is_doubtful = False
        self.is_live = True
        self.unknowns: list[str] = []

    def take(self, *signs: str) -> bool:
        found = self.at < len(self.signs) and self.signs[self.at] in signs
        self.at += found
        return found

    def doubt(self, unknowns: Sequence[str] = ()) -> None:
        if self.is_live:
            self.is_doubtful = True
            self.unknowns += unknowns

    def either(self) -> bool:
        self.expander.reading.enter()
        was_live = self.is_live
        try:
            holds = self.both()
            while self.take("||", "-o"):
                self.is_live = was_live and not holds
                holds = self.both() or holds
        finally:
            self.expander.reading.depth -= 1
        self.is_live = was_live
        return holds

    def both(self) -> bool:
        holds = self.primary()
        while self.take("&&", "-a"):
            self.is_live = self.is_live and holds
            holds = self.primary() and holds
        return holds

    def is_comparison(self) -> bool:
        return self.at + 2 < len(self.signs) and self.signs[self.at + 1] in _BINARY

    def primary(self) -> bool:
        is_negated = False
        while not self.is_comparison() and self.at + 1 < len(self.signs) and self.take("!"):
            is_negated = not is_negated
        if self.is_comparison():
            self.at += 3
            holds = self.compare(self.value(self.at - 3), self.signs[self.at - 2], self.at - 1)
        elif self.take("("):
            holds = self.either()
            self.take(")")
        elif re.fullmatch(r"-[A-Za-z]", self.signs[self.at]) and self.at + 1 < len(self.signs):
            self.at += 2
            holds = self.unary(self.signs[self.at - 2], self.value(self.at - 1))
        else:
            self.at += 1
            holds = self.unary("-n", self.value(self.at - 1))
        return holds != is_negated

    def value(self, at: int, expand: Callable[[RawWord], Text] | None = None) -> Text:
        item = self.items[at]
        value = (expand or self.expander.text)(item) if isinstance(item, RawWord) else item
        if value.gaps:
            self.doubt(value.unknowns)
        return value

    def unary(self, sign: str, value: Text) -> bool:
        if sign in ("-z", "-n"):
            return (value.is_null or (not value.certain and asks_for_other_hardware(value.text))) == (sign == "-z")
        if sign == "-v":
            return self.expander.variables.scalar(value.text) is not None
        if value.is_null or sign in ("-t", "-L", "-h", "-o"):
            return False
        reading, path = self.expander.reading, self.expander.variables.state.resolve(value.text)
        if path in reading.written:
            return True
        self.doubt()  # Even when it can be looked up: an earlier command may make the file.
        if reading.exists and not value.gaps and "\0" not in path:
            reading.spend(1000)
            return reading.exists(path)
        return not asks_for_other_hardware(value.text)

    def compare(self, left: Text, sign: str, right_at: int) -> bool:
        spend = self.expander.reading.spend
        if sign == "=~":
            return self.search(left, self.value(right_at, lambda word: self.expander.pattern(word, re.escape)))
        if sign in ("=", "==", "!="):
            right = self.value(right_at, self.expander.pattern)
            is_pattern = isinstance(self.items[right_at], RawWord)
            is_equal = matches(right.certain, left.certain, spend) if is_pattern else left.certain == right.certain
            return is_equal == (sign != "!=")
        right = self.value(right_at)
        if sign in _NUMERIC:
            return self.compare_numbers(left, sign, right, is_arithmetic=isinstance(self.items[right_at], RawWord))
        return left.certain < right.certain if sign == "<" else sign == ">" and left.certain > right.certain

    def compare_numbers(self, left: Text, sign: str, right: Text, is_arithmetic: bool) -> bool:
        sides = [side.certain.strip() for side in (left, right)]
        if not is_arithmetic:
            is_valid = all(re.fullmatch(r"[-+]?[0-9]{1,18}", side) for side in sides)
            return is_valid and _NUMERIC[sign](*map(int, sides))
        try:
            return _NUMERIC[sign](*(self.expander.variables.calculate(side, self.site) for side in sides))
        except UnknownValueError as error:
            self.doubt([gap.name for gap in error.gaps])
            return False

    def search(self, subject: Text, pattern: Text) -> bool:
        regex = safe_regex(pattern.certain, subject.certain, self.expander.reading.spend)
        if regex is None:
            self.doubt()
            return True
        match = regex.search(subject.certain)
        groups = [match[0], *match.groups("")] if match else []
        self.expander.variables.set("BASH_REMATCH", Array(dict(enumerate(map(Text, groups)))))
        return match is not None
