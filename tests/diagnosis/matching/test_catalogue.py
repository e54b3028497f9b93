"""docs/errors.md follows the bundled rules, and shows their text as it is written."""

import pytest
from markdown_it import MarkdownIt

from scripts.docs.make_error_catalogue import PAGE, bundled_catalogue, code, prose

AWKWARD = ["a * b * c", "__init__ of max_len", "<b>x</b> &amp;", "[a](b)", "# one", "1. one", "- one", "a ` b", "a\\*"]


def shown(markdown):
    _, inline, _ = MarkdownIt().parse(markdown)
    return [(token.type, token.content) for token in inline.children]


def test_the_page_is_current():
    is_current = PAGE.read_text(encoding="utf-8") == bundled_catalogue()
    assert is_current, "Run python -m scripts.docs.make_error_catalogue"


@pytest.mark.parametrize("text", AWKWARD)
def test_text_is_never_markup(text):
    assert shown(prose(text)) == [("text", text)]
    assert shown(code(text)) == [("code_inline", text)]


def test_code_spans_stay_and_placeholders_become_capitals():
    assert shown(prose("Lower {@micro_batch} in `a*b`")) == [("text", "Lower MICRO_BATCH in "), ("code_inline", "a*b")]
