"""Logs made by mangling real-looking ones never crash or hang the reader, nor leak an escape."""

import random

import pytest

from rltui.diagnosis.investigation import Investigation
from rltui.diagnosis.matching.installed import bundled_files
from rltui.findings import InputError
from tests.diagnosis.cause.test_root_cause import CAUSE, CONTEXT
from tests.diagnosis.health.test_metrics import CONSOLES
from tests.diagnosis.reading import as_bytes, scan, scan_in_pieces
from tests.diagnosis.wrappings import WRAPPINGS
from tests.logs.memory_source import MemorySource

SAMPLES = [sample for file in bundled_files() for rule in file.rules for sample in rule.samples]
SEEDS = [*SAMPLES, *[log for _, log in CONSOLES] * 4, *[CAUSE, CONTEXT] * 8]
TEXT_WRAPPINGS = [wrap for name, wrap in WRAPPINGS.items() if name not in ("gzip", "utf-16", "deep in a log")]
SPLINTERS = [
    *[
        "\n",
        "\r",
        "\0",
        "\x1b",
        "\x1b]0;x\x07",
        "\x9b",
        "│",
        "╯",
        "❱",
        "```",
        "<think>",
        "[score]",
        "9" * 40,
        ":",
        " - ",
    ],
    *['File "', "ray::a() (pid=1", "  + Exception Group ", "nan", "{'actor_rollout_ref': ", "Overrides: [", "what():"],
    "\n+ python -m verl.trainer.main_ppo '",
]


def mangled(seed):
    chance = random.Random(seed)
    parts = (chance.choice(TEXT_WRAPPINGS)(chance.choice(SEEDS)) for _ in range(chance.randint(1, 5)))
    data = bytearray(b"".join(map(as_bytes, parts)))
    for _ in range(chance.randint(0, 12)):
        at, source = chance.randint(0, len(data)), chance.randint(0, len(data))
        inserts = [chance.choice(SPLINTERS).encode(), data[source : source + 200], chance.randbytes(1)]
        data[at : at + chance.choice([0, 0, 5, 100])] = chance.choice(inserts)
    return bytes(data)


def check(data, seed):
    with Investigation([MemorySource(data)]) as investigation:
        try:
            snapshot = investigation.scan()
        except InputError:
            return
        rows = investigation.view.rows_after(0, 200)
    shown = [*(row.text + row.actor for row in rows), *snapshot.metrics.names, *snapshot.actors]
    shown += [f"{finding.title}{finding.cause}{finding.message}" for finding in snapshot.findings]
    assert set("".join(shown)).isdisjoint("\x1b\x9b\x07\r\0")
    assert snapshot.lines == data.count(b"\n") + (data[-1:] not in (b"", b"\n"))
    in_pieces = scan_in_pieces(data, seed, pieces=2)
    assert (in_pieces.failure and in_pieces.failure.message) == (snapshot.failure and snapshot.failure.message)


@pytest.mark.parametrize("batch", range(3))
def test_mangled_logs(batch):
    for seed in range(batch * 50, batch * 50 + 50):
        check(mangled(seed), seed)


@pytest.mark.parametrize(
    "unit",
    ["a", "a.", " ", "(", "[", "9", "│ /a", 'File "', "Error: ", "1%|", "step:1 - ", "{'loss': ", "(a ", "\x1b]"],
)
def test_a_long_line_of_one_thing_hangs_nothing(unit):
    line = unit * (60_000 // len(unit))
    log = f'Traceback (most recent call last):\n  File "/srv/a.py", line 1, in <module>\n{line}\nKeyError: 1\n{line}╯\n'
    assert scan(log).lines == 5
