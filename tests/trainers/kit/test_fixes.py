from rltui.findings import Fix
from rltui.trainers.checks import divisors
from rltui.trainers.kit.problems import Problem, nearest, setting
from tests.trainers.kit.toy import findings, toy


def divides(part, whole, severity="error", effect="experiment"):
    def rule(layout):
        if layout.size(whole) % layout.size(part):
            proposals = nearest(part, layout.size(part), divisors(layout.size(whole)), effect)
            yield Problem(part, "", f"{part} is uneven", "", (part, whole), proposals, severity)

    return rule


def refuses(key, value, *proposals):
    return lambda layout: [Problem("refused", "", "", "", (key,), proposals)] * (layout.config.get(key) == value)


def texts(finding):
    return [fix.text for fix in finding.fixes]


def test_a_value_that_breaks_another_rule_is_passed_over():
    rules = [divides("update", "prompts"), divides("micro", "update")]
    found = findings(rules, {"prompts": 36, "update": 8, "micro": 4})
    assert texts(found["update"]) == ["update 8 → 12", "update 8 → 4"]


def test_when_no_value_works_alone_the_rule_that_it_breaks_is_followed_up():
    found = findings(
        [divides("update", "prompts"), divides("micro", "update")], {"prompts": 48, "update": 20, "micro": 10}
    )
    assert texts(found["update"]) == ["update 20 → 16, micro 10 → 8"]


def test_a_proposal_may_not_leave_an_uneven_split_but_a_worded_fix_may():
    uneven = divides("micro", "update", "warning")
    values = {"update": 8, "micro": 4}
    assert texts(findings([refuses("update", 8, Fix("Use 9", {"update": 9})), uneven], values)["refused"]) == ["Use 9"]
    strict = findings([refuses("update", 8, setting({"update": 9})), uneven], values)
    assert texts(strict["refused"]) == ["update 8 → 9, micro 4 → 3"]


def test_a_chain_has_the_effect_of_its_worst_change():
    rules = [refuses("update", 8, setting({"update": 9})), divides("micro", "update", effect="weighting")]
    (fix,) = findings(rules, {"update": 8, "micro": 4})["refused"].fixes
    assert (fix.set, fix.effect) == ({"update": 9, "micro": 3}, "weighting")


def test_a_fix_that_leaves_the_problem_is_not_offered_and_advice_comes_last():
    proposals = (
        Fix("Read the manual"),
        setting({"other": 1}),
        setting({"mode": "b"}, "experiment"),
        Fix("Remove mode", unset=("mode",)),
    )
    found = findings([refuses("mode", "a", *proposals)], {"mode": "a"})
    assert texts(found["refused"]) == ["Remove mode", "mode a → b", "Read the manual"]


def test_a_tried_value_carries_to_the_keys_that_follow_it():
    values = {"prompts": 24, "update": 7, "micro": "${update}"}
    found = findings([divides("update", "prompts"), divides("micro", "update")], values, resolvers={})
    assert texts(found["update"]) == ["update 7 → 6", "update 7 → 8"]


def test_the_tree_is_marked_where_the_first_key_is():
    parts, job = toy([divides("update", "prompts")], {"prompts": 24, "update": 7})
    assert [level.broken for level in parts.batch(job).tree] == [False, True, False, False]
    assert parts.batch(job).tree[1].note == "update is uneven; update 7 → 6; update 7 → 8"
