"""The launch and the settings that a log states. The scan finds their lines, and `launchfile` reads them."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import replace

from rltui.diagnosis.recovered import Recovered
from rltui.diagnosis.scan.scan import Scan
from rltui.launchfile.hydra import parse_value
from rltui.logs.line import as_shown
from rltui.trainers.launch_data import trainer_programs

MAX_STATEMENT_BYTES = 1 << 18
MAX_STATEMENT_LINES = {"command": 200, "overrides": 300, "config": 5000, "config_line": 1}


class LoggedLaunch:
    """For one scan. It reads a statement again only when that may have changed."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._read_at: tuple[object, ...] = ()
        self._recovered = Recovered()

    def recovered(self) -> Recovered:
        lines, log_format = self._scan.gathered.launch_lines, self._scan.gathered.recognizer.log_format
        # A statement near the end may still be growing.
        reach = min(self._scan.log.size, max(lines.positions.values(), default=0) + MAX_STATEMENT_BYTES)
        state = (*lines.positions.items(), reach, log_format)
        if lines.positions and state != self._read_at:
            self._recovered, self._read_at = self._read(log_format.folder if log_format else None), state
        return replace(self._recovered, versions=dict(lines.versions))

    def _read(self, trainer_folder: str | None) -> Recovered:
        from rltui.launchfile.from_log import printed_config, traces

        log, positions = self._scan.log, self._scan.gathered.launch_lines.positions
        texts = dict.fromkeys(MAX_STATEMENT_LINES, "")
        for kind, at in positions.items():
            lines = _writer_lines(log.read(at, MAX_STATEMENT_BYTES), MAX_STATEMENT_LINES[kind])
            texts[kind] = "\n".join(_until_closed(lines) if kind == "config" else lines)
        script = command = traces.command_at_start(texts["command"])
        if command is None:
            entries = [entry for entry in trainer_programs().entries() if entry.folder == trainer_folder]
            text = "\n".join(texts[kind] for kind in sorted(positions, key=positions.__getitem__))
            built = traces.command_from_settings(text, entries)
            script = built.command if built else None
        config = dict(printed_config.printed_settings(texts["config"]))
        return Recovered(command, tuple(traces.first_overrides(texts["overrides"])), config, script=script)


def _writer_lines(data: bytes, most: int) -> Iterator[str]:
    """Among the first `most` lines, those of whoever wrote the first."""
    lines = map(as_shown, data.split(b"\n", most)[:most])
    first = next(lines)
    yield first.text
    yield from (line.text for line in lines if line.process == first.process)


def _until_closed(lines: Iterator[str]) -> Iterator[str]:
    depth = 0
    for line in lines:
        yield line
        depth += line.count("{") - line.count("}")
        if depth <= 0:
            return


def stated_settings(recovered: Recovered) -> dict[str, object]:
    """Every setting that the log states, by key. Defaults are among them only if the trainer printed its config."""
    try:
        words = [*shlex.split(recovered.command or ""), *recovered.overrides]
    except ValueError:
        words = list(recovered.overrides)
    settings: dict[str, object] = {}
    for word, following in zip(words, [*words[1:], "--"], strict=False):
        key, equals, value = word.lstrip("+-").partition("=")
        if word.startswith("--"):
            key = key.replace("-", "_")  # As argparse names it.
        if equals or word.startswith("--"):
            try:
                settings[key] = parse_value(value if equals else "true" if following.startswith("--") else following)
            except ValueError:
                continue
    return settings | dict(recovered.config)
