"""Ways to put a log through an investigation, and small logs to build others from."""

import random

from rltui.diagnosis.investigation import Investigation
from rltui.diagnosis.snapshot import JobStatus
from rltui.logs.scanner import HEAD_BYTES
from tests.logs.memory_source import MemorySource

RUNNER = "\x1b[36m(TaskRunner pid=11)\x1b[0m "
WORKER = "\x1b[36m(WorkerDict pid=22)\x1b[0m "
CHATTER = "The engine has 3 requests running and 12 waiting. " * 6 + "\n"
PAST_THE_HEAD = CHATTER * (HEAD_BYTES // len(CHATTER) + 20)
"""What follows this is found only by its triggers."""


def as_bytes(log):
    return log if isinstance(log, bytes) else log.encode()


def scan(*logs, trainer=None, **job):
    sources = [MemorySource(as_bytes(log), f"log{index}") for index, log in enumerate(logs)]
    with Investigation(sources, job=JobStatus(**job), trainer=trainer) as investigation:
        return investigation.scan()


def scan_in_pieces(log, seed, pieces=6, lead=""):
    """As a followed log arrives, with a diagnosis after each piece."""
    data, source = as_bytes(log), MemorySource(lead.encode(), "log0")
    cuts = sorted(random.Random(seed).choices(range(len(data) + 1), k=pieces))
    with Investigation([source], job=JobStatus(running=True)) as investigation:
        for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
            source.append(data[start:end])
            investigation.poll()
        investigation.set_job(JobStatus(running=False))
        return investigation.scan()


def prefixed(prefix, text):
    return "".join(f"{prefix}{line}\n" for line in text.splitlines())


def traceback(error, *functions, path="/srv/train.py"):
    frames = "".join(
        f'  File "{path}", line {10 * number}, in {function}\n    step_{number}(batch)\n'
        for number, function in enumerate(functions or ("<module>", "fit"), 1)
    )
    return f"Traceback (most recent call last):\n{frames}{error}\n"


def verl_steps(first, last, **series):
    """Each keyword is a metric, with `__` for `/`: a constant, or a function of the step."""
    series = series or {"critic__score__mean": lambda step: step / 1000}

    def pairs(step):
        return (f"{name.replace('__', '/')}:{v(step) if callable(v) else v}" for name, v in series.items())

    return "".join(f"{RUNNER}step:{step} - {' - '.join(pairs(step))}\n" for step in range(first, last + 1))
