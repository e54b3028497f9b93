"""How one row of a log is drawn."""

from __future__ import annotations

import re
import zlib
from functools import lru_cache

from textual.content import Content

from rltui.agent.secrecy.known_secrets import knowledge_mark
from rltui.logs.view import DRIVER, Kind, Row
from rltui.ui.text import ACCENT, ERROR, MATCH, MUTED, SERIES, line

_KINDS: dict[Kind, tuple[str, str]] = {
    "plain": ("", ""),
    "harmless": ("", MUTED),
    "traceback": ("│ ", ""),
    "error": ("✗ ", f"bold {ERROR}"),
    "follow-on": ("│ ", MUTED),
    "fold": ("▸ ", MUTED),
}


@lru_cache(maxsize=512)
def _text(_known: object, text: str, style: str, query: str) -> Content:
    """`_known` has a row drawn again once a secret in it has been learnt."""
    content = line((text, style))
    if not query:
        return content
    return content.highlight_regex(re.compile(re.escape(query), re.I if query == query.lower() else 0), style=MATCH)


def log_line(row: Row, width: int, *, left: int = 0, query: str = "", name_actor: bool = True) -> Content:
    """The sign and the actor stay in place while the text scrolls sideways."""
    sign, style = _KINDS[row.kind]
    if row.fold == row.position and row.kind in ("traceback", "follow-on"):
        sign = "▾ "
    names = [row.actor] * (name_actor and row.actor != DRIVER) + [f"rank{row.rank}"] * (row.rank is not None)
    colour = SERIES[zlib.crc32(row.actor.encode()) % len(SERIES)]
    lead = line(
        (sign, ACCENT if sign in ("▸ ", "▾ ") else style or MUTED),
        *((f"{name[:24]} ", MUTED if style == MUTED else colour) for name in names),
    )
    return lead + _text(knowledge_mark(), row.text, style, query)[left : left + width]
