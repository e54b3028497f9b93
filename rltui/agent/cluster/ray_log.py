"""Copies a Ray job's log into a file."""

from __future__ import annotations

import asyncio
import os
import re
import time
from contextlib import suppress
from typing import Any, Callable

FINAL_TRIES = 3


class LogCopy:
    """Ray sends a log only from its start, so each pass skips what the copy already holds."""

    def __init__(self, connect: Callable[[], Any], job_id: str, path: str) -> None:
        self._connect, self._job_id = connect, job_id
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)

    def keep_streaming(self) -> None:
        pause = 0.5
        while True:
            with suppress(Exception):  # Whenever the link drops.
                asyncio.run(self._stream())
            with suppress(Exception):
                self._keep(0, self._whole())
            time.sleep(pause)
            pause = min(pause * 1.3, 30)

    def finish(self, message: str | None) -> str | None:
        """The problem, if the end of the log could not be had."""
        for _ in range(FINAL_TRIES):
            with suppress(Exception):
                # A job whose runtime environment can't be built has only its message.
                self._keep(0, self._whole() or f"{message}\n".encode(errors="replace"))
                return None
            time.sleep(1)
        return "Ray could not supply the end of the log, so some may be missing."

    async def _stream(self) -> None:
        position = 0
        async for text in self._connect().tail_job_logs(self._job_id):
            position = self._keep(position, text.encode())

    def _whole(self) -> bytes:
        client = self._connect()
        with suppress(RuntimeError):
            return bytes(client.get_job_logs(self._job_id).encode())
        # The Jobs API fails on a byte that isn't UTF-8. The state API doesn't, but its get_log takes only the
        # address of the cluster's GCS, so the request goes through this client.
        query = {"submission_id": self._job_id, "node_id": client.get_job_info(self._job_id).driver_node_id}
        response = client._do_request("GET", "/api/v0/logs/file", params={**query, "lines": -1})
        response.raise_for_status()
        data = re.sub(rb"\r\n?", b"\n", response.content)  # As the Jobs API does, so that positions agree.
        held = os.pread(self._file, 64, 0)
        if not data.startswith(held) or (not held and data.startswith(b"1")):
            raise ValueError("this release of Ray puts a status digit before each piece of a log")
        return data

    def _keep(self, position: int, chunk: bytes) -> int:
        end = position + len(chunk)
        while (size := os.fstat(self._file).st_size) < end:
            os.pwrite(self._file, chunk[size - position :], size)
        return end
