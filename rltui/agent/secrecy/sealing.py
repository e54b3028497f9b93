"""Encrypts the secrets inside a record, so that a run's folder can be read, copied or sent without giving them away.

The agent has only the standard library, which has no cipher. So a value's HMAC is both its nonce and its check, and
SHAKE-256 of the key and that nonce is the key stream.
"""

from __future__ import annotations

import hashlib
import hmac
import os
import re
import tempfile
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from typing import Any, Callable, Mapping

from rltui.agent.disk.folders import make_private, xdg_folder
from rltui.agent.secrecy.known_secrets import is_secret, learn_secrets, learn_text, learn_values, with_each_text
from rltui.agent.secrecy.known_secrets import with_secrets_replaced as replaced

SEAL = "<sealed:"
KEY_BYTES, NONCE_BYTES = 32, 16
SEALED_WHOLE = ("notify_command",)
"""Any address in it may be a secret."""
VARIABLES = ("variables", "inherited")
"""Any of them may be a secret that nothing gives away. Once opened, they are masked only as any other value is."""
_SEALED = re.compile(SEAL + r"((?:[\w-]{4})+(?:[\w-]{2}==|[\w-]{3}=)?)>", re.ASCII)


def sealed(record: Any) -> Any:
    """OSError if there is a secret in it, and no key can be stored."""
    learn_values(record)
    return _with_each_variable(with_each_text(record, _sealed_text), _seal)


def unsealed(record: Any) -> Any:
    """What another key sealed stays as it is."""
    return with_each_text(_with_each_variable(record, _unsealed_whole), _unsealed_text)


def is_still_sealed(record: Any) -> bool:
    return _SEALED.search(repr(record)) is not None


def machine_salt() -> str:
    return hashlib.sha256(b"salt" + _key()).hexdigest()[:16]


def key_path() -> str:
    return os.path.join(xdg_folder("state"), "key")


def _with_each_variable(record: Any, change: Callable[[str], str], name: str = "") -> Any:
    if not isinstance(record, Mapping):
        return record
    if name in VARIABLES:
        return {key: change(value) if value and isinstance(value, str) else value for key, value in record.items()}
    return {key: _with_each_variable(inner, change, key) for key, inner in record.items()}


def _unsealed_whole(text: str) -> str:
    match = _SEALED.fullmatch(text)
    return (match and _unseal(match[1])) or text


def _sealed_text(name: str, text: str) -> str:
    return _seal(text) if text and (name in SEALED_WHOLE or is_secret(name, text)) else replaced(text, _seal)


def _unsealed_text(name: str, text: str) -> str:
    def opened(match: re.Match[str]) -> str:
        secret = _unseal(match[1])
        if secret is not None and name in SEALED_WHOLE:
            learn_text(secret)
        elif secret is not None:
            learn_secrets([secret])
        return match[0] if secret is None else secret

    return _SEALED.sub(opened, text)


def _seal(secret: str) -> str:
    key, data = _key(), secret.encode(errors="surrogatepass")
    nonce = _nonce(key, data)
    return f"{SEAL}{urlsafe_b64encode(nonce + _mixed(key, nonce, data)).decode()}>"


def _unseal(text: str) -> str | None:
    try:
        key, raw = _stored_key(), urlsafe_b64decode(text)
    except OSError:
        return None
    nonce = raw[:NONCE_BYTES]
    data = _mixed(key, nonce, raw[NONCE_BYTES:])
    return data.decode(errors="surrogatepass") if hmac.compare_digest(nonce, _nonce(key, data)) else None


def _nonce(key: bytes, data: bytes) -> bytes:
    return hmac.digest(key, data, "sha256")[:NONCE_BYTES]


def _mixed(key: bytes, nonce: bytes, data: bytes) -> bytes:
    return bytes(one ^ other for one, other in zip(data, hashlib.shake_256(key + nonce).digest(len(data))))


def _stored_key() -> bytes:
    with open(key_path(), "rb") as file:
        return file.read()


def _key() -> bytes:
    path = key_path()
    if not os.path.exists(path):
        make_private(os.path.dirname(path))
        with tempfile.NamedTemporaryFile(dir=os.path.dirname(path), prefix=".rltui-") as file:
            file.write(os.urandom(KEY_BYTES))
            file.flush()
            os.fsync(file.fileno())
            try:
                os.link(file.name, path)  # Unlike a rename, this never replaces a key that another process just made.
            except OSError:  # That happened, or the file system has no links.
                with suppress(FileExistsError), open(
                    os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb"
                ) as new:
                    new.write(os.urandom(KEY_BYTES))
    return _stored_key()
