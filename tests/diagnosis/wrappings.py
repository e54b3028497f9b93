"""What happens to a log on its way to rltui. Each takes a sample's text and gives text or bytes."""

import gzip
import re
import textwrap

from tests.diagnosis.reading import PAST_THE_HEAD, prefixed

WORKER = "\x1b[36m(Learner pid=22)\x1b[0m "
"""A name that points to no trainer."""


def ranks_interleaved(text):
    return "".join(f"[rank{rank}]: {line}\n" for line in text.splitlines() for rank in range(3))


def another_actor_interleaved(text):
    return "".join(f"{WORKER}{line}\n(Engine pid=33) 12 requests waiting\n" for line in text.splitlines())


def wrapped_at_words(text, width=72):
    lines = (textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False) for line in text.splitlines())
    return "".join(f"{piece}\n" for pieces in lines for piece in pieces or [""])


def wrapped_at_column(text, width=80):
    return "".join(f"{line[at : at + width]}\n" for line in text.splitlines() for at in range(0, len(line) or 1, width))


def flattened(text):
    return " ".join(text.split()) if 'File "' in text else text


def cut_off_at_the_start(text):
    return text.replace("Traceback (most recent call last):\n", "", 1)


def in_a_rich_box(text):
    def box(match):
        rows = []
        for path, line, name, code in re.findall(r'  File "(.+)", line (\d+), in (.+)\n(?:    (.*)\n)?', match[1]):
            rows += [*textwrap.wrap(f"{path}:{line} in {name}", 76, break_on_hyphens=False), ""]
            rows += [f"❱ {line} │   {code}"[:76], ""]
        top = " Traceback (most recent call last) ".center(78, "─")
        return f"╭{top}╮\n" + "".join(f"│ {row:76} │\n" for row in rows) + f"╰{'─' * 78}╯\n"

    return re.sub(
        r'(?m)^Traceback \(most recent call last\):\n((?:  File ".*\n(?:    .*\n)*)+)(?=\S)(?!.*ray::)', box, text
    )


WRAPPINGS = {
    "colours": lambda text: prefixed(WORKER, text),
    "spelled colours": lambda text: prefixed("^[[36m(Learner pid=22, ip=192.0.2.5)^[[0m ", text),
    "repeated": lambda text: prefixed(WORKER, text).replace("\n", "\x1b[32m [repeated 7x across cluster]\x1b[0m\n"),
    "ranks interleaved": ranks_interleaved,
    "another actor interleaved": another_actor_interleaved,
    "vllm logger": lambda text: prefixed("(EngineCore_0 pid=44) ERROR 03-01 09:00:00 [core.py:700] ", text),
    "kubectl": lambda text: prefixed("[pod/trainer-0/main] 2025-03-01T09:00:00.123456789Z ", text),
    "srun label": lambda text: prefixed("0: ", text),
    "progress bar": lambda text: "\rLoading:  50%|█████     | 1/2 [00:01<00:01,  1.00s/it]" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "not utf-8": lambda text: b"cut \xe6\x89 and \xff\xfe\n" + text.encode(),
    "no last newline": str.rstrip,
    "de-indented": lambda text: "".join(f"{line.strip()}\n" for line in text.splitlines()),
    "wrapped at words": wrapped_at_words,
    "wrapped at a column": wrapped_at_column,
    "flattened": flattened,
    "cut off at the start": cut_off_at_the_start,
    "rich box": in_a_rich_box,
    "deep in a log": lambda text: PAST_THE_HEAD + text,
}
