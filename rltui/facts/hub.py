"""The Hugging Face cache and hub as the job will see them. Downloads are small, and never wait on a dead network."""

from __future__ import annotations

import logging
import os
import posixpath
import re
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from threading import Thread
from typing import TypeVar

from rltui.store.folders import cache_folder

HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
ANSWER_SECONDS = 3.0
DOWNLOAD_SECONDS = 60.0
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
PUBLIC_HUB = "https://huggingface.co"
Answer = TypeVar("Answer")


class AccessDeniedError(Exception):
    """The hub wants a token that has access. It says the same of a repository that doesn't exist."""


@dataclass(frozen=True)
class HubSettings:
    """What huggingface_hub, transformers and datasets make of the job's environment. A folder may begin with `~`."""

    model_caches: tuple[str, ...]
    hub_cache: str
    datasets_cache: str
    offline: bool
    endpoint: str
    token: str | None = field(default=None, repr=False)
    modelscope_cache: str = "~/.cache/modelscope/hub"

    @classmethod
    def of(cls, environment: Mapping[str, str], cwd: str, versions: Mapping[str, str]) -> HubSettings:
        def folder(*names: str) -> str | None:
            text = next(filter(None, map(environment.get, names)), None)
            if text is None:
                return None
            text = re.sub(r"\$(\w+)|\$\{(\w+)\}", lambda use: environment.get(use[1] or use[2], use[0]), text)
            return text if text.startswith("~") else posixpath.join(cwd, text)

        user_cache = folder("XDG_CACHE_HOME") or f"{folder('HOME') or '~'}/.cache"
        home = folder("HF_HOME") or f"{user_cache}/huggingface"
        hub_cache = folder("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE") or f"{home}/hub"
        # transformers 4 keeps models there instead, and 5 ignores the variable.
        own_cache, major = folder("TRANSFORMERS_CACHE"), versions.get("transformers", "").partition(".")[0]
        offline = environment.get("HF_HUB_OFFLINE") or environment.get("TRANSFORMERS_OFFLINE") or ""
        return cls(
            model_caches=(own_cache, hub_cache) if own_cache and major in ("", "4") else (hub_cache,),
            hub_cache=hub_cache,
            datasets_cache=folder("HF_DATASETS_CACHE") or f"{home}/datasets",
            offline=_is_on(offline),
            endpoint=_endpoint(environment),
            token=environment.get("HF_TOKEN") or environment.get("HUGGING_FACE_HUB_TOKEN"),
            modelscope_cache=folder("MODELSCOPE_CACHE") or f"{folder('HOME') or '~'}/.cache/modelscope/hub",
        )

    def may_download(self, repository: str) -> bool:
        """The request would leave from this process, so its own HF_HUB_OFFLINE forbids it too."""
        offline = self.offline or _is_on(os.environ.get("HF_HUB_OFFLINE", ""))
        return bool(HUB_ID.fullmatch(repository)) and not offline


def download_config(hub: HubSettings, repository: str, revision: str | None) -> bytes:
    """Empty if it isn't there, or the hub doesn't answer."""
    return _download(hub, repository, revision, "config.json", ANSWER_SECONDS) or b""


def download_tokenizer(hub: HubSettings, repository: str, revision: str | None) -> str | None:
    """A folder on this machine. It is in rltui's own cache, so that the user's gains no model without weights."""
    folder = cache_folder() / "tokenizers" / (f"{repository}@{revision}" if revision else repository).replace("/", "--")
    if (folder / TOKENIZER_FILES[0]).exists():
        return str(folder)
    if not download_config(hub, repository, revision):  # A quick test of whether the hub answers at all.
        return None
    files = {name: _download(hub, repository, revision, name, DOWNLOAD_SECONDS) for name in TOKENIZER_FILES}
    if None in files.values() or not files[TOKENIZER_FILES[0]]:
        return None
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in reversed(files.items()):  # The first marks a whole download, so it comes last.
        if data:
            unfinished = folder / f".{name}.{os.getpid()}"
            unfinished.write_bytes(data)
            unfinished.replace(folder / name)
    return str(folder)


def _download(hub: HubSettings, repository: str, revision: str | None, name: str, seconds: float) -> bytes | None:
    """Empty if the repository has no such file, and None if the hub gave no answer."""
    from huggingface_hub import get_session, hf_hub_url

    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
    url = hf_hub_url(repository, name, revision=revision, endpoint=hub.endpoint)
    headers = {"Authorization": f"Bearer {token}"} if (token := _token(hub)) else {}
    response = _within(seconds, partial(get_session().get, url, headers=headers, timeout=seconds))
    if response is None:
        return None
    if (status := response.status_code) in (401, 403):
        raise AccessDeniedError(f"The hub answered {status}{'' if token else ' to a request with no token'}")
    return response.content if status == 200 else b"" if status == 404 else None


def _is_on(text: str) -> bool:
    return text.upper() in ("1", "ON", "YES", "TRUE")


def _endpoint(environment: Mapping[str, str]) -> str:
    return (environment.get("HF_ENDPOINT") or PUBLIC_HUB).rstrip("/")


def _token(hub: HubSettings) -> str | None:
    """Only for the user's own hub: reading someone's script must not send a token to an address that it names."""
    from huggingface_hub import get_token

    return (hub.token or get_token()) if hub.endpoint == _endpoint(os.environ) else None


def _within(seconds: float, ask: Callable[[], Answer]) -> Answer | None:
    """The client's own timeouts cover neither name resolution nor its retries."""
    result: Future[Answer | None] = Future()

    def run() -> None:
        try:
            result.set_result(ask())
        except Exception:  # Its HTTP library, and so its errors, differ by release.
            result.set_result(None)

    thread = Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    return result.result() if result.done() else None
