"""Every bundled rule is tested by its own samples."""

import re
from collections import Counter

import pytest

from rltui.diagnosis.matching.installed import bundled_files, load_rulebook
from rltui.diagnosis.matching.rule_file import rules_in
from rltui.logs.line import as_shown
from tests.diagnosis.reading import scan, scan_in_pieces
from tests.diagnosis.wrappings import WRAPPINGS

RULES = list(rules_in(bundled_files()).values())
SAMPLES = [pytest.param(rule, sample, id=rule.id) for rule in RULES for sample in rule.samples]
HARMLESS = [sample for sample in SAMPLES if sample.values[0].role == "harmless"]
HARMFUL = [sample for sample in SAMPLES if sample not in HARMLESS]


def answer(snapshot, rule):
    found = snapshot.root_cause
    if rule.role == "warning":
        found = next((finding for finding in snapshot.findings if finding.id == rule.id), found)
    return found and found.id


def test_ids_are_unique():
    ids = Counter(rule.id for file in bundled_files() for rule in file.rules)
    assert [name for name, count in ids.items() if count > 1] == []


def test_every_rule_has_a_sample_a_source_and_a_fix():
    incomplete = [r.id for r in RULES if not (r.samples and r.sources and (r.fixes or r.role == "harmless"))]
    assert incomplete == []


def test_every_abstract_setting_is_some_trainers():
    known = {name for keys in load_rulebook().settings.values() for name in keys}
    texts = (repr((rule.title, rule.cause, rule.keys, rule.fixes)) for rule in RULES)
    assert {name for text in texts for name in re.findall(r"['{]@(\w+)", text)} <= known


@pytest.mark.parametrize(("rule", "sample"), HARMFUL)
def test_a_sample_gives_its_rule_however_it_arrives(rule, sample):
    snapshot = scan(sample)
    assert answer(snapshot, rule) == rule.id
    assert len(next(finding for finding in snapshot.findings if finding.id == rule.id).title) <= 100
    answers = {name: answer(scan(wrap(sample)), rule) for name, wrap in WRAPPINGS.items()}
    answers["in pieces"] = answer(scan_in_pieces(sample, seed=rule.id, pieces=3), rule)
    assert {name: found for name, found in answers.items() if found != rule.id} == {}


@pytest.mark.parametrize(("rule", "sample"), HARMLESS)
def test_a_harmless_sample_is_dimmed_and_raises_no_alarm(rule, sample):
    snapshot = scan(sample)
    assert snapshot.findings == ()
    lines = [as_shown(line.encode()).text for line in sample.splitlines()]
    assert any(map(snapshot.marks.is_harmless, lines)) or not any(c.is_line for c in rule.conditions)
