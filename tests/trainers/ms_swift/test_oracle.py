"""The verdicts of ms-swift's own checks, stored by scripts/verdicts/make_ms_swift_verdicts.py."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from rltui.facts.situation import job_of
from tests.trainers.ms_swift.launches import GRPO, opened

TABLES = json.loads(Path(__file__).with_name("verdicts.json").read_text())


@pytest.mark.parametrize("name", TABLES)
def test_validity_and_sizes_agree_with_ms_swifts_own_checks(tmp_path, name):
    program, version = name.split()
    bench = opened(tmp_path, start=f"{program} {GRPO}", version=version)
    plan, (header, *rows) = bench.plan, TABLES[name]
    start = job_of(plan.launch, plan.release, plan.config, bench.facts)
    assert {bool(row[0]) for row in rows} == {True, False}
    for verdict, *row in rows:
        values = {key: int(value) for key, value in zip(header[1:], row, strict=True) if value is not None}
        values["CUDA_VISIBLE_DEVICES"] = ",".join(map(str, range(values["NPROC_PER_NODE"])))
        job = replace(start, config=start.config.with_values(values))
        assert plan.trainer.is_valid(job) == bool(verdict), values
        if verdict:
            split = plan.trainer.batch(job)
            assert [split.samples_per_step, split.grad_accumulation] == verdict, values
