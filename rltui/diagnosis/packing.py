"""Packs the scan and today's rules into one file, which a run keeps and any Python from 3.8 on can run."""

from __future__ import annotations

import io
import pickle
import re
import zipfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import rltui
from rltui.diagnosis import judge_program
from rltui.diagnosis.matching.installed import load_rulebook
from rltui.diagnosis.matching.log_format_file import all_log_formats

OLDEST_PYTHONS_PROTOCOL = 4
_KNOWLEDGE = "knowledge.pickle"
_MAIN = f"""import pickle
from {judge_program.__name__} import main
main(pickle.loads(__loader__.get_data({_KNOWLEDGE!r})))
"""
# An indented import is for the type checker, or for a path that the scan doesn't take.
_IMPORT = re.compile(r"^from (rltui[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def packed_judge(trainer: str | None) -> bytes:
    # It explains nothing, so it needs no words.
    rules = [replace(rule, cause="", fixes=(), sources=(), samples=()) for rule in load_rulebook().rules.values()]
    knowledge = judge_program.Knowledge(rules, all_log_formats(), trainer)
    members = {
        **_sources(),
        "__main__.py": _MAIN.encode(),
        _KNOWLEDGE: pickle.dumps(knowledge, OLDEST_PYTHONS_PROTOCOL),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


@cache
def _sources() -> dict[str, bytes]:
    """The program and all of rltui that it imports, by path."""
    root = Path(rltui.__file__).parent.parent
    sources: dict[str, bytes] = {}
    waiting = [judge_program.__name__]
    for module in waiting:
        stem = module.replace(".", "/")
        path = next((path for path in (f"{stem}.py", f"{stem}/__init__.py") if (root / path).is_file()), None)
        if path and path not in sources:
            sources[path] = (root / path).read_bytes()
            waiting.append(module.rpartition(".")[0] or module)
            for parent, names in _IMPORT.findall(sources[path].decode()):
                waiting += [parent, *(f"{parent}.{name}" for name in re.findall(r"\b[a-z_]+\b", names))]
    return sources
