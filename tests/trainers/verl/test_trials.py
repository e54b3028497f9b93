"""The search for fixes tries values without editing the launch, which must never change what is found."""

import random
from dataclasses import replace
from itertools import product

import pytest

from rltui.trainers.verl import VERL
from rltui.trainers.verl.checks.problems import changing
from rltui.trainers.verl.definition import DEFINITION
from rltui.trainers.verl.releases import UNREAD_KEYS
from rltui.trainers.verl.traits import UNRULED
from tests.trainers.verl.jobs import (
    ACTOR,
    BATCH,
    DYNAMIC,
    GLOBAL_MICRO,
    GPUS,
    GRPO,
    MEGATRON,
    MICRO,
    MINI,
    MODEL,
    ROLLOUT,
    TP,
    N,
    configured,
    job,
    opened,
    script,
)

SIZES = (None, 1, 1.0, True, 3, 8, 64, 9000, "None", f"${{{MINI}}}")
CHOICES = {
    **dict.fromkeys((BATCH, MINI, MICRO, GLOBAL_MICRO, N, GPUS, TP, "data.max_response_length"), SIZES),
    **dict.fromkeys((f"{ACTOR}.ulysses_sequence_parallel_size", f"{ROLLOUT}.max_model_len"), SIZES),
    **dict.fromkeys((DYNAMIC, f"{ACTOR}.use_kl_loss", f"{MODEL}.use_remove_padding"), (True, False)),
    "algorithm.adv_estimator": ("gae", "grpo", "grop"),
    "trainer.use_legacy_worker_impl": ("disable", "auto"),
    f"{ROLLOUT}.mode": ("sync", "async"),
    f"{ACTOR}.strategy": ("fsdp2", "megatron", "other"),
    "critic.ppo_mini_batch_size": (f"${{{MINI}}}", 512),
    f"{MODEL}.override_config.max_position_embeddings": (200_000,),
    f"{ROLLOUT}.max_model_len": (None, 100, 200_000),
}


@pytest.mark.parametrize("release", ["0.1", "0.4.1", "0.7.0", "0.9.0"])
def test_a_tried_change_finds_what_writing_it_finds(release):
    base, draw = {f"{ROLLOUT}.max_model_len": 200_000}, random.Random(release)
    planned = job(release, base)
    for _ in range(40):
        changes = {key: draw.choice(CHOICES[key]) for key in draw.sample(sorted(CHOICES), draw.randint(1, 4))}
        written = configured(opened(script({**GRPO, **base, **changes})), planned.release)
        assert DEFINITION.review(planned).after(changes).problems == DEFINITION.review(written).problems, changes


def test_a_proposal_names_the_value_as_it_is_now():
    texts = [changing(DEFINITION.layout_of(job("0.4.1", {MICRO: old})), MICRO, 2).text for old in (1, True, 1.0, 3)]
    assert [text.split()[1] for text in texts] == ["1", "True", "1.0", "3"]


def test_a_model_found_later_is_judged():
    planned = job("0.4.1", {TP: 8})
    unseen, seen = (
        DEFINITION.review(each).after({BATCH: 256}).problems for each in (replace(planned, models={}), planned)
    )
    assert [finding.id for finding in unseen] == []
    assert [finding.id for finding in seen] == ["verl-heads-split"]


@pytest.mark.parametrize("program", ["verl.trainer.main_ppo", MEGATRON])
def test_releases_that_are_judged_once_find_the_same(program):
    inferred = job(None, program=program).release
    groups = [each.stands_for for each in (inferred, *inferred.rivals) if len(each.stands_for) > 1]
    assert {"0.9.0", "0.9.1"} in map(set, groups)
    for group in groups:
        reviews, draw = [DEFINITION.review(job(name, program=program)) for name in group], random.Random(group[0])
        for _ in range(100):
            changes = {key: draw.choice(CHOICES[key]) for key in draw.sample(sorted(CHOICES), draw.randint(1, 4))}
            first, *others = (review.after(changes).problems for review in reviews)
            assert all(other == first for other in others), (group, changes)


def test_no_rule_reads_a_key_or_a_trait_that_grouping_passes_over():
    read = set()

    class Noting(dict):
        def get(self, key, default=None):
            read.add(key)
            return super().get(key, default)

    draw = random.Random(0)
    for release, program in product(("0.2", "0.6.1", "0.9.1"), ("verl.trainer.main_ppo", MEGATRON)):
        planned = job(release, program=program)
        for _ in range(30):
            raw = Noting(
                planned.config.raw | {key: draw.choice(CHOICES[key]) for key in draw.sample(sorted(CHOICES), 4)}
            )
            VERL.is_valid(replace(planned, config=replace(planned.config, raw=raw, values=raw)))
    assert len(read) > 60
    assert not list(filter(UNREAD_KEYS.search, read))
    rules = "".join(path.read_text() for path in [VERL.folder / "layout.py", *VERL.folder.glob("checks/*.py")])
    assert not [trait for trait in UNRULED if f'"{trait}"' in rules]
