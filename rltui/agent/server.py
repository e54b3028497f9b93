"""Answers rltui's calls on a remote, over the standard streams of one SSH session."""

from __future__ import annotations

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from rltui.agent import wire
from rltui.agent.dispatch import RefusalError, dispatch
from rltui.agent.secrecy.known_secrets import known_secrets

SERVING = b"rltui-agent-serving\n"
CALLS_AT_ONCE = 16


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Nothing that a library or a child prints may get into the replies.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    sending = threading.Lock()
    told: set[str] = set()

    def reply(message: dict[str, Any]) -> None:
        with sending:
            # What is secret here must be masked there, where neither this environment nor this key is known.
            news = [secret for secret in known_secrets() if secret not in told]
            wire.send(replies, {**message, "secrets": news})
            told.update(news)

    def answer(request: dict[str, Any]) -> None:
        try:
            reply({"id": request["id"], "result": dispatch(request["function"], request["arguments"])})
        except Exception as error:
            reply({"id": request["id"], **_describe(error)})

    replies.write(SERVING)
    replies.flush()
    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool, suppress(EOFError):
        while True:
            pool.submit(answer, wire.receive(requests))


def _describe(error: Exception) -> dict[str, Any]:
    if isinstance(error, OSError):
        return {"os_error": [error.errno, error.strerror or str(error), error.filename]}
    if isinstance(error, RefusalError):
        return {"refusal": str(error)}
    return {"fault": f"{type(error).__name__}: {error}"}
