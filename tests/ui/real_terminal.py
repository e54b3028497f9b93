"""A command on a pseudo-terminal, with pyte as the screen."""

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import time
from contextlib import suppress

import pyte

PATIENCE_SECONDS = 90
_KITTY_KEYBOARD = re.compile(rb"\x1b\[[<>]\d*u")  # pyte would print its last letter.


class RealTerminal:
    def __init__(self, command, *, size=(80, 24), env=None, stdin=None):
        self.raw = b""
        self._fed = 0
        self._screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self._master, slave = os.openpty()
        self._set_size(*size)
        environment = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            command,
            stdin=slave if stdin is None else stdin,
            stdout=slave,
            stderr=slave,
            env={**environment, **(env or {})},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(PATIENCE_SECONDS)
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    def hang_up(self):
        """As when the window closes, or the SSH connection drops."""
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), self._master)

    def _set_size(self, columns, lines):
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", lines, columns, 0, 0))

    def resize(self, columns, lines):
        self._screen.resize(lines, columns)
        self._set_size(columns, lines)
        self.process.send_signal(signal.SIGWINCH)

    @property
    def text(self):
        self._stream.feed(_KITTY_KEYBOARD.sub(b"", self.raw[self._fed :]))
        self._fed = len(self.raw)
        return "\n".join(self._screen.display)

    def type(self, keys):
        os.write(self._master, keys.encode())

    def read(self, seconds):
        if select.select([self._master], [], [], seconds)[0]:
            try:
                self.raw += os.read(self._master, 1 << 16)
            except OSError:  # The command has closed the terminal.
                time.sleep(seconds)

    def until(self, condition):
        """The limit only ends a test that would otherwise hang."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"The screen stayed at:\n{self.text}"
            self.read(0.05)

    def sees(self, *texts):
        self.until(lambda: all(text in self.text for text in texts))

    def exit_code(self):
        self.until(lambda: self.process.poll() is not None)
        return self.process.returncode
