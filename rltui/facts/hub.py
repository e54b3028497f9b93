"""The Hugging Face cache's layout, and small downloads that never hold up a machine with no network."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

from rltui.store.folders import cache_folder

HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
ANSWER_SECONDS = 3.0
DOWNLOAD_SECONDS = 60.0
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
Answer = TypeVar("Answer")


def hugging_face_home(environment: Mapping[str, str]) -> str:
    return environment.get("HF_HOME") or f"{environment.get('XDG_CACHE_HOME') or '~/.cache'}/huggingface"


def hub_cache(environment: Mapping[str, str]) -> str:
    named = environment.get("HF_HUB_CACHE") or environment.get("HUGGINGFACE_HUB_CACHE")
    return named or f"{hugging_face_home(environment)}/hub"


def may_download(repository: str, environment: Mapping[str, str]) -> bool:
    offline = environment.get("HF_HUB_OFFLINE") or environment.get("TRANSFORMERS_OFFLINE") or ""
    return bool(HUB_ID.fullmatch(repository)) and offline.upper() not in ("1", "ON", "YES", "TRUE")


def download_config(repository: str) -> bytes:
    """Empty on any failure."""
    from huggingface_hub import get_session, get_token, hf_hub_url

    def download() -> bytes:
        headers = {"Authorization": f"Bearer {token}"} if (token := get_token()) else {}
        response = get_session().get(hf_hub_url(repository, "config.json"), headers=headers, timeout=ANSWER_SECONDS)
        return response.content if response.status_code == 200 else b""

    return _within(ANSWER_SECONDS, download) or b""


def download_tokenizer(repository: str) -> str | None:
    """A folder on this machine. It is in rltui's own cache, so that the user's gains no model without weights."""
    folder = cache_folder() / "tokenizers" / repository.replace("/", "--")

    def download(name: str) -> str | None:
        from huggingface_hub import hf_hub_download

        return _within(DOWNLOAD_SECONDS, lambda: hf_hub_download(repository, name, local_dir=folder))

    if not (folder / TOKENIZER_FILES[0]).exists() and download_config(repository):
        for name in reversed(TOKENIZER_FILES):  # The first marks a whole download, so it comes last.
            download(name)
    return str(folder) if (folder / TOKENIZER_FILES[0]).exists() else None


def _within(seconds: float, ask: Callable[[], Answer]) -> Answer | None:
    """The client's own timeouts cover neither name resolution nor its retries."""
    import huggingface_hub.utils

    huggingface_hub.utils.disable_progress_bars()  # type: ignore[attr-defined, unused-ignore]
    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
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
