"""Quotes, backticks and white space in a message never decide which rule matches, or what it captures."""

import re
from functools import partial

import pytest

from rltui.diagnosis.matching.installed import load_rulebook
from rltui.diagnosis.matching.rule import Condition, Evidence
from rltui.logs.errors import Raised
from rltui.logs.loosening import QUOTES
from rltui.logs.patterns import Pattern, without_layout
from rltui.logs.prefilter import hyperscan_search, loose_trigger, plain_search
from tests.diagnosis.matching.test_rule_files import RULE, install
from tests.diagnosis.matching.test_rules import HARMFUL, HARMLESS, RULES
from tests.diagnosis.reading import PAST_THE_HEAD, scan

QUOTE = f"[{QUOTES}]"
NAME = r"(?<=[ (])(?:[a-z]+(?:_[a-z]+)+|\d+)(?=[ ,)]|\.?$)"
REWRITES = {
    "backticks": lambda text: re.sub(QUOTE, "`", text),
    "curly quotes": lambda text: re.sub(rf"(?<!\w){QUOTE}", "\u201c", text).replace("'", "\u2019"),
    "no quotes": lambda text: re.sub(QUOTE, "", text),
    "quoted names, wider": lambda text: re.sub(NAME, r"`\g<0>`", text).replace(" ", " \t").replace("(`", "( `"),
}
# What Python, C++, Ray and loggers put round a message, which isn't the message's to change.
FRAMING = re.compile(
    r"\s.*|Traceback.*|terminate called.*|.*ray::.*|(?:\(.*?\) |[\w.]+: |[A-Z]+ [\d :-]+(?:\S+ ?\S*\] )?|\[.*?\]:? ?)*"
)


def rewritten(sample, rewrite):
    def line(text):
        framing = FRAMING.match(text)[0]
        return framing + rewrite(text[len(framing) :])

    return "".join(f"{line(text)}\n" for text in sample.splitlines())


def card(log, rule):
    snapshot = scan(log)
    found = next((each for each in snapshot.findings if each.id == rule.id and rule.role == "warning"), None)
    found = found or snapshot.root_cause
    return found and (found.id, without_layout(found.title))


@pytest.mark.parametrize(("rule", "sample"), HARMFUL)
def test_a_sample_gives_the_same_card_however_it_is_quoted_and_spaced(rule, sample):
    logs = {name: log for name, rewrite in REWRITES.items() if (log := rewritten(sample, rewrite)) != sample}
    if any(condition.is_line for condition in rule.conditions):
        logs["deep in a log"] = PAST_THE_HEAD + rewritten(sample, REWRITES["quoted names, wider"])
    expected = card(sample, rule)
    assert {name: found for name, log in logs.items() if (found := card(log, rule)) != expected} == {}


@pytest.mark.parametrize(("rule", "sample"), HARMLESS)
def test_a_harmless_sample_stays_harmless(rule, sample):
    assert [name for name, rewrite in REWRITES.items() if scan(rewritten(sample, rewrite)).findings] == []


def test_both_searches_stop_at_every_rewritten_line_that_they_stopped_at_before():
    pytest.importorskip("hyperscan")
    triggers = tuple(load_rulebook().triggers)
    log = "".join(sample for rule in RULES for sample in rule.samples)

    def lines_hit(search, text):
        return {(index, data.count(b"\n", 0, at)) for data in [text.encode()] for index, at in search(data)}

    fast, plain = hyperscan_search(triggers), partial(plain_search, triggers)
    expected = lines_hit(plain, log)
    assert len(expected) > 50
    for rewrite in REWRITES.values():
        assert lines_hit(fast, rewritten(log, rewrite)) == lines_hit(plain, rewritten(log, rewrite)) >= expected


def test_every_bundled_pattern_can_be_loosened():
    patterns = [each for rule in RULES for c in rule.conditions for each in (c.text, c.before) if each]
    assert [each.source for each in patterns if len(list(each.regexes())) < 2] == []


@pytest.mark.parametrize(
    ("source", "message", "captures"),
    [
        (r"size \((?P<n>\d+)\) by groups", "`size` (256) by `groups`", {"n": "256"}),
        (r"override '(?P<key>[^']+)'", "override data.rows. To append, use +", {"key": "data.rows"}),
        (r"open '(?P<path>[^']+)': gone", "open `my file.sh`: gone", {"path": "my file.sh"}),
        (r"argument '(?P<key>[^'=]+)", "argument rows is odd", {"key": "rows"}),
        (r"loop (?P<name>\S+) not found", "loop 'tool' not found", {"name": "tool"}),
        (r"for source=(?P<source>'\w+')?", 'for source = "math"', {"source": '"math"'}),
        (r"named '(?P<module>\w+)'", 'named "vllm.engine"', None),
        (r"named '(?P<module>\w+)'", "named vllm.engine", None),
        (r"named 'ray'", "named raydp", None),
        (r"KeyError: '(?P<key>\w+)'", 'KeyError: "no such row"', None),
        (r"KeyError: '(?P<key>\w+)'", "KeyError: 0", None),
        (r"failed:(?! \w+ twice)", "failed: job twice", None),
        (r"(a)-\1", "a-a", {}),
    ],
)
def test_a_capture_is_the_name_alone_and_quotes_still_end_it(source, message, captures):
    assert Condition(text=Pattern(source)).captures(Evidence(Raised("Error", message, None))) == captures


def test_a_users_rule_is_found_deep_in_a_log_in_other_quotes():
    install(RULE.replace("judge refused (?P<who>.+)", 'judge refused "(?P<who>\\w+)" again'))
    assert scan(PAST_THE_HEAD + "`judge`  refused `bob` again\n").root_cause.title == "The judge refused bob"


def test_both_searches_find_a_trigger_in_any_layout_and_no_common_word_alone():
    pytest.importorskip("hyperscan")
    triggers = tuple(map(loose_trigger, Pattern(r"Job '\w+' failed|can't open file 'x").scanned_for))
    lines = ["it failed", "Job `a` failed", "can\u2019t  open\tfile x", "open file", "Job a failed"]
    for padding in b"", b"chatter " * 2000:
        log = padding + "\n".join(lines).encode()
        for hits in hyperscan_search(triggers)(log), plain_search(triggers, log):
            assert {log.count(b"\n", 0, at) for _, at in hits} == {1, 2, 4}
