"""Write docs/errors.md from the bundled rules.

python -m scripts.docs.make_error_catalogue
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from rltui.diagnosis.matching.installed import bundled_files
from rltui.diagnosis.matching.rule import Rule, RuleFix
from rltui.diagnosis.matching.rule_file import rules_in
from rltui.diagnosis.matching.templates import SCALINGS

PAGE = Path(__file__).parents[2] / "docs" / "errors.md"

INTRODUCTION = """\
# Known errors

The {count} errors and warnings that `rltui tail` recognizes, by category, with their fixes best first. A word in
capitals, such as FRAME, stands for a value from your log or for your trainer's key. To add your own, see
[Rule files](rules.md). `scripts/docs/make_error_catalogue.py` writes this page.
"""

_PLACEHOLDER = re.compile(r"(?<!\$)\{@?([a-z_][a-z0-9_]*)\}")
_CODE_SPAN = re.compile(r"(?<!`)(`[^`]+`)(?!`)")
# An underscore inside a word is no markup, and keys are easier to search for without backslashes.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?<=\d)[.)](?= )")


def in_capitals(template: str) -> str:
    return " ".join(_PLACEHOLDER.sub(lambda match: match[1].upper(), template).split())


def prose(template: str) -> str:
    """Code spans stay as they are, and nothing else is markup."""
    pieces = _CODE_SPAN.split(in_capitals(template))
    return "".join(piece if index % 2 else _MARKUP.sub(r"\\\g<0>", piece) for index, piece in enumerate(pieces))


def code(template: str) -> str:
    text = in_capitals(template)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def assignment(key: str, value: object) -> str:
    name = key[1:].upper() if key.startswith("@") else key
    return f"{name}={str(value).lower() if isinstance(value, bool) else value}"


def describe_fix(rule_fix: RuleFix) -> str:
    fix = rule_fix.template
    changes = (*fix.set.items(), *fix.env.items())
    edits = [assignment(key, value) for key, value in changes if str(value).strip("{}") not in SCALINGS]
    literal = ", ".join(map(code, [*edits, fix.command] if fix.command else edits))
    notes = ", ".join([*rule_fix.trainers, *([] if fix.confirmed else ["unconfirmed"])])
    return prose(fix.text) + (f": {literal}" if literal else "") + (f" ({notes})" if notes else "")


def describe_rule(rule: Rule) -> Iterator[str]:
    notes = [*rule.trainers, *([] if rule.role == "cause" else [rule.role]), *(["transient"] if rule.transient else [])]
    label = ", ".join([code(rule.id), *notes])
    links = " ".join(f"[source]({quote(url, safe=':/#?=&%@+')})" for url in rule.sources)
    yield f"- **{prose(rule.title)}** ({label}). {prose(rule.cause)} {links}".rstrip()
    yield from (f"  - {describe_fix(fix)}" for fix in rule.fixes)


def section_of(rule: Rule) -> str:
    return "harmless" if rule.role == "harmless" else rule.category


def catalogue(rules: Iterable[Rule]) -> str:
    ordered = sorted(rules, key=lambda rule: (rule.role == "harmless", section_of(rule), rule.id))
    sections = {name: list(members) for name, members in groupby(ordered, section_of)}
    lines = [INTRODUCTION.format(count=len(ordered)), " · ".join(f"[{name}](#{name})" for name in sections)]
    for name, members in sections.items():
        lines += ["", f"## {name}", "", *(line for rule in members for line in describe_rule(rule))]
    return "\n".join(lines) + "\n"


def bundled_catalogue() -> str:
    return catalogue(rules_in(bundled_files()).values())


if __name__ == "__main__":
    PAGE.write_text(bundled_catalogue(), encoding="utf-8")
