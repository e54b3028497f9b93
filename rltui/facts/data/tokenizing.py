"""Counts each prompt's tokens as the trainer will build it."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from jinja2 import TemplateError, TemplateSyntaxError

from rltui.facts.data.templates import ChatTemplate
from rltui.findings import InputError

if TYPE_CHECKING:
    from rltui.facts.known import DataQuestion
    from rltui.hosts.host import Host

CHUNK = 256
_FIELD = re.compile(r"\{\{|\}\}|\{0?\}")
LARGEST_TOKENIZER_FILE = 64 * 2**20


class NotTokenizedError(Exception):
    """The text says why the prompts' lengths stay unknown."""


class BrokenTokenizerError(InputError):
    """Its files are there and don't work, so the trainer may well fail on them too."""


def prompt_lengths(
    host: Host, folder: str, prompts: Sequence[object], question: DataQuestion, progress: Callable[[float], None]
) -> list[int]:
    tokenizer = _tokenizer(host, folder)
    lengths: list[int] = []
    try:
        template = _chat_template(host, folder) if question.chat_template else None
        for start in range(0, len(prompts), CHUNK):
            progress(start / len(prompts))
            texts = [_text(prompt, question, template) for prompt in prompts[start : start + CHUNK]]
            lengths.extend(len(encoding) for encoding in tokenizer.encode_batch(texts, add_special_tokens=False))
    except TemplateSyntaxError as error:
        raise BrokenTokenizerError(f"Its chat template is not valid Jinja: {error}") from None
    except TemplateError as error:  # The trainer may give it more than the messages, or use another.
        raise NotTokenizedError(f"the model's chat template failed: {error}") from None
    return sorted(lengths)


def _text(prompt: object, question: DataQuestion, template: ChatTemplate | None) -> str:
    if isinstance(prompt, str):
        text = _FIELD.sub(lambda field: field[0][0] if field[0] in ("{{", "}}") else prompt, question.prompt_format)
        if template is None:
            return _encodable(text)
        system = [{"role": "system", "content": question.system_prompt}] if question.system_prompt else []
        return _encodable(template.render([*system, {"role": "user", "content": text}]))
    is_chat = isinstance(prompt, list) and all(isinstance(turn, dict) and "content" in turn for turn in prompt)
    if template is None or not is_chat or not isinstance(prompt, list):
        raise NotTokenizedError(f"column {question.prompt_column} holds neither plain text nor usable chat messages")
    return _encodable(template.render(prompt))


def _encodable(text: str) -> str:
    """JSON can hold half a surrogate pair, which the tokenizer refuses."""
    return text.encode(errors="replace").decode()


def _tokenizer(host: Host, folder: str) -> Any:
    from tokenizers import Tokenizer, __version__

    if not (text := _file(host, folder, "tokenizer.json")):
        raise NotTokenizedError("the model has no readable tokenizer.json")
    try:
        tokenizer: Any = Tokenizer.from_str(text)
        if hasattr(tokenizer, "compile"):  # From tokenizers 1.0, only the compiled form encodes.
            tokenizer.truncation = tokenizer.padding = None
            return tokenizer.compile()
    except Exception as error:  # tokenizers raises nothing narrower.
        raise BrokenTokenizerError(f"tokenizers {__version__} can't read its tokenizer.json: {error}") from None
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def _chat_template(host: Host, folder: str) -> ChatTemplate:
    try:
        settings = json.loads(_file(host, folder, "tokenizer_config.json") or "{}")
    except (ValueError, RecursionError) as error:
        raise BrokenTokenizerError(f"Its tokenizer_config.json is not valid JSON: {error}") from None
    settings = settings if isinstance(settings, dict) else {}
    source = _file(host, folder, "chat_template.jinja") or settings.get("chat_template")
    if isinstance(source, list):
        source = next((entry.get("template") for entry in source if entry.get("name") == "default"), None)
    if not isinstance(source, str):
        raise NotTokenizedError("the model has no chat template")
    tokens = {name: token for name, token in settings.items() if name.endswith("_token")}
    spelt = {name: token.get("content") if isinstance(token, dict) else token for name, token in tokens.items()}
    return ChatTemplate(source, {name: text for name, text in spelt.items() if isinstance(text, str)})


def _file(host: Host, folder: str, name: str) -> str:
    try:
        return host.read(posixpath.join(folder, name), 0, LARGEST_TOKENIZER_FILE).decode("utf-8-sig", "replace")
    except OSError:
        return ""
