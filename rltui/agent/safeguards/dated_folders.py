"""Folder names with the date in them, such as `out/$(date +%F)`, which two launches on one day share."""

from __future__ import annotations

import re
import time

# No format with seconds in it, since only the job knows in which second it ran `date`.
_DATE = re.compile(r"""(?:\$\(|`)\s*date\s+(-u\s+)?['"]?\+['"]?((?:%-?[YymdeFHMjbBaAVWURD]|[\w.:/-])+)['"]?\s*[)`]""")


def is_known_but_for_dates(path: str) -> bool:
    return _DATE.search(path) is not None and not set("$`") & set(_DATE.sub("", path))


def as_on(path: str, when: float) -> str:
    return _DATE.sub(lambda date: time.strftime(date[2], (time.gmtime if date[1] else time.localtime)(when)), path)


def without_dates(path: str) -> str:
    return _DATE.sub("", path)
