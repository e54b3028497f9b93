"""One ssh process with the agent at its far end, carrying calls from many threads."""

from __future__ import annotations

import itertools
import os
import shlex
import subprocess
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import IO, Any, cast

from rltui.agent import wire
from rltui.agent.secrecy.known_secrets import learn_secrets
from rltui.agent.server import SERVING
from rltui.hosts import bootstrap, login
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
ATTENDED_LOGIN_SECONDS = 120
"""As long as sshd itself waits for a password."""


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
        self.trouble: str | None = None
        """Why the environment may not be the one that the user gets on logging in."""
        self._gave_up = False
        listener = threading.Thread(target=self._complaints.extend, args=(self._process.stderr,), daemon=True)
        listener.start()
        if not self._shake_hands(may_prompt):
            listener.join(2)
            self.close()
            if self._gave_up:
                raise HostUnreachableError(f"The login to {name} never finished. See whether `ssh {name} true` does.")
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
        try:
            with self._deadline(ATTENDED_LOGIN_SECONDS if may_prompt else UNATTENDED_LOGIN_SECONDS):
                # A shell that `.bashrc` execs has lost the command, and reads it here. Otherwise this line is skipped.
                self._send(f"{bootstrap.REMOTE_COMMAND}\n".encode())
                if not self._skip_past(bootstrap.CONNECTED):
                    return False
            with self._deadline(UNATTENDED_LOGIN_SECONDS):
                self._send(login.login_line(bootstrap.LISTENING.decode().strip()))
                if not self._skip_past(bootstrap.LISTENING):
                    return False
                self._send(bootstrap.installer())
                return self._skip_past(SERVING)
        except OSError:
            return False

    @contextmanager
    def _deadline(self, seconds: float) -> Iterator[None]:
        def give_up() -> None:
            self._gave_up = True
            self._process.terminate()

        timer = threading.Timer(seconds, give_up)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def _send(self, data: bytes) -> None:
        self._requests.write(data)
        self._requests.flush()

    def _skip_past(self, marker: bytes) -> bool:
        """Banners and whatever rc files print come first."""
        for line in self._replies:
            if line.endswith(marker):
                return True
            if trouble := login.TROUBLES.get(line.decode(errors="replace").strip().partition(login.TROUBLE)[2]):
                self.trouble = trouble.format(host=self._name)
        return False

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
