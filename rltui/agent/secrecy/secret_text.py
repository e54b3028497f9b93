"""Finds the secrets that a text gives away by itself: by their shape, or by the name that stands before them."""

from __future__ import annotations

import re
from typing import Iterator, Tuple

from rltui.agent.secrecy.secret_names import certainty_of, is_placeholder, is_secret, reads_as_words

Span = Tuple[int, int]

_SHAPES = re.compile(
    r"\b(?:hf_[A-Za-z0-9]{20,}|[sr]k[-_](?:live_|test_|(?<=-))[\w-]{20,}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}"
    r"|(?:glpat|nvapi|tvly|pplx|xai)-(?=[\w-]{0,99}[A-Za-z0-9]{16})[\w-]{20,}|gsk_[A-Za-z0-9]{20,}|AIza[\w-]{35}"
    r"|A[KS]IA[A-Z0-9]{16}|xox[abprs]-[\w-]{10,}|wandb_v1_\w{20,}|(?<!-)eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,})"
)
# In each of these, the one group is the secret.
_AFTER_A_LEAD = re.compile(
    r"\b(?:Bearer |(?:wandb|swanlab) login (?:--relogin |-k )?)(?!-)([\w.+/=~-]{12,})"
    r"|://[^/\s:@]{0,128}:([^/\s]{1,256})(?=@)"
    r"|://([\w-]{20,256})(?=@)"
    r"|\bcurl\b.{0,200}? (?:-u|--user)[ =]['\"]?[^\s:]{1,128}:([^\s'\"]+)"
    r"|(?:://hooks\.[\w.-]+/\w+/|/(?:web)?hooks?(?:b2)?/(?=[\w@/-]{0,200}\d)(?=[\w@/-]{24}))([\w@/-]{12,256})(?![\w@/-]|\.\w)"
    r"|/bot(\d{6,}:[\w-]{20,})"
    r"|[?&](?:key|sig|sign|[\w-]{0,12}[Ss]ignature)=([\w%+/=-]{16,})"
    r"|PRIVATE KEY-----(?:\s|\\n)+([A-Za-z0-9+/=](?:[A-Za-z0-9+/=\r\n]|\\n){20,})"
)
_TELLING_WORD = re.compile(
    r"key|token|pass|secret|cred|auth|webhook|cookie|wandb|_pw|_pat\b|_dsn", re.IGNORECASE | re.ASCII
)
LONGEST_NAME = 80
_NAME_BEFORE = re.compile(r"[\w.-]*", re.ASCII)
_NAME_AFTER = re.compile(rf"[\w.-]{{0,{LONGEST_NAME}}}", re.ASCII)
_VALUE = re.compile(
    r"""(?P<between>\\?["']?\]?[ \t]{0,40}(?::[-=]|[=:](?!=))[ \t]{0,40}(?:"?\$\{\w+:?[-=])?|[ \t]+|["'], (?=["']))"""
    r"""(?:\[(?=["'])|\$(?=')|b(?='))?"""
    r"""(?:\\"(?P<escaped>[^"\n]{0,4096})\\"|"(?P<double>(?:[^"\\\n]|\\.){0,4096})"|"""
    r"""'(?P<single>(?:'\\''|[^'\n]){0,4096})'|"""
    r"""["']?(?:(?:Bearer|Basic|Token|Bot) )?(?P<bare>[^\s"'`,;)\]}\\]{1,4096}(?:,[\w-]{16,512}){0,64}))"""
)
_NEXT_PARAMETER = re.compile(r"&\w+=")
_REST_OF_WORD = re.compile(r"(?:'\\''|[^'\n]){1,4096}(?='(?:\s|$))")
_NEXT_WORD = re.compile(r" [a-z]+\b(?![:=_])")
_EVERYDAY_WORDS = ("token", "secret", "credentials", "authorization", "webhook")
LONGEST_PLAIN_WORD = 16


def shaped_secrets(text: str) -> Iterator[Span]:
    for match in _SHAPES.finditer(text):
        yield match.span()
    for match in _AFTER_A_LEAD.finditer(text):
        start, end = match.span(match.lastindex or 0)
        if not is_placeholder(text[start:end]):
            yield start, end


def named_secrets(text: str) -> Iterator[Span]:
    position = 0
    while word := _TELLING_WORD.search(text, position):
        before = _NAME_BEFORE.match(text[max(0, word.start() - LONGEST_NAME) : word.start()][::-1])
        after = _NAME_AFTER.match(text, word.end())
        assert before
        assert after
        name, position = text[word.start() - before.end() : after.end()], after.end()
        match = _VALUE.match(text, position) if certainty_of(name) else None
        if match and match.lastgroup:
            start, end = match.span(match.lastgroup)
            if match.lastgroup == "bare" and (more := _NEXT_PARAMETER.search(text, start, end)):
                end = more.start()
            # A shell's trace quotes the name and the value as one word.
            is_one_word = match["between"] == "=" and text.endswith(f"'{name}", 0, position)
            if match.lastgroup == "bare" and is_one_word and (rest := _REST_OF_WORD.match(text, start)):
                end = rest.end()
            if is_secret(name, text[start:end]) and not _is_prose(name, match, text[start:end]):
                yield start, end
                position = end


def _is_prose(name: str, match: re.Match[str], value: str) -> bool:
    between, is_bare = match["between"], match.lastgroup == "bare"
    if is_bare and value.startswith(("{", "[", "(")):
        return True
    if between.isspace() or "," in between:
        return not name.startswith("--") or value.startswith("--")
    # After a colon, a short plain word is a sentence going on: `Invalid token: expected a number`.
    is_word = len(value) < LONGEST_PLAIN_WORD and reads_as_words(value.rstrip(".:"))
    goes_on = is_bare and _NEXT_WORD.match(match.string, match.end()) is not None and not name.isupper()
    return ":" in between and is_word and ((goes_on and value.isalpha()) or name.lower() in _EVERYDAY_WORDS)
