"""One ssh process with the agent at its far end, carrying calls from many threads."""

from __future__ import annotations

import itertools
import os
import shlex
import subprocess
import threading
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, Any, cast

from rltui.agent import wire
from rltui.agent.secrecy import learn_secrets
from rltui.agent.server import SERVING
from rltui.hosts import bootstrap
from rltui.hosts.complaints import explain_failure
from rltui.hosts.host import HostUnreachableError

OPTIONS = (
    "ConnectTimeout=10",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=3",
    # These suit the user's own logins; here they would replace the agent or fight over ports.
    "RemoteCommand=none",
    "ClearAllForwardings=yes",
)
UNATTENDED_LOGIN_SECONDS = 45


class Connection:
    def __init__(self, name: str, *, may_prompt: bool) -> None:
        self._name = name
        self._process = _start_ssh(name, may_prompt)
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self._complaints: deque[bytes] = deque(maxlen=40)
        self._waiting: dict[int, Future[dict[str, Any]]] = {}
        self._ids = itertools.count()
        self._sending = threading.Lock()
        self.is_open = True
        listener = threading.Thread(target=self._complaints.extend, args=(self._process.stderr,), daemon=True)
        listener.start()
        if not self._shake_hands(may_prompt):
            listener.join(2)
            self.close()
            raise HostUnreachableError(explain_failure(name, b"".join(self._complaints.copy()), may_prompt))
        threading.Thread(target=self._deliver_replies, daemon=True).start()

    def request(self, function: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        reply: Future[dict[str, Any]] = Future()
        with self._sending:
            if not self.is_open:
                raise self._lost()
            number = next(self._ids)
            self._waiting[number] = reply
            try:
                wire.send(self._requests, {"id": number, "function": function, "arguments": arguments})
            except OSError:
                raise self._lost() from None
        return reply.result()

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()
        with self._sending, suppress(OSError):
            self.is_open = False
            self._requests.close()

    def _shake_hands(self, may_prompt: bool) -> bool:
        deadline = threading.Timer(UNATTENDED_LOGIN_SECONDS, self._process.terminate)
        deadline.daemon = True
        if not may_prompt:
            deadline.start()
        try:
            # Nothing is sent until Python listens, because an rc file may read from its input.
            if not self._skip_past(bootstrap.LISTENING):
                return False
            self._requests.write(bootstrap.installer())
            self._requests.flush()
            return self._skip_past(SERVING)
        except OSError:
            return False
        finally:
            deadline.cancel()

    def _skip_past(self, marker: bytes) -> bool:
        """Banners and whatever rc files print come first."""
        return any(line.endswith(marker) for line in self._replies)

    def _deliver_replies(self) -> None:
        try:
            with suppress(EOFError):
                while True:
                    reply = wire.receive(self._replies)
                    learn_secrets(reply["secrets"])
                    self._waiting.pop(reply["id"]).set_result(reply)
        finally:
            self.close()
            self._replies.close()
            for waiting in self._waiting.values():
                waiting.set_exception(self._lost())

    def _lost(self) -> HostUnreachableError:
        return HostUnreachableError(f"The connection to {self._name} dropped.")


def _start_ssh(name: str, may_prompt: bool) -> subprocess.Popen[bytes]:
    options = OPTIONS if may_prompt else (*OPTIONS, "BatchMode=yes")
    program = shlex.split(os.environ.get("RLTUI_SSH", "")) or ["ssh"]
    try:
        return subprocess.Popen(
            [*program, "-T", *(f"-o{option}" for option in options), "--", name, bootstrap.REMOTE_COMMAND],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # BatchMode doesn't reach jump hosts. With no terminal and no askpass, they can't prompt either.
            start_new_session=not may_prompt,
            env=None if may_prompt else {**os.environ, "SSH_ASKPASS_REQUIRE": "never"},
        )
    except OSError as error:
        raise HostUnreachableError(f"Can't start {program[0]}: {error.strerror}. Install OpenSSH's client.") from None
