"""A trainer written without the kit, with only the names that rltui's first release documented."""

from pathlib import Path

from rltui.findings import Finding
from rltui.trainers.checks import change, divisors, nearest_valid, run_checks
from rltui.trainers.config import Config
from rltui.trainers.hydra_style import apply_overrides, check_overrides, read_overrides, set_override, unset_override
from rltui.trainers.lazy import LazyTrainer, Parts
from rltui.trainers.source import find_source
from rltui.trainers.spelling import unknown_key
from rltui.trainers.trainer import KeyHelp, Knob, Release
from rltui.workload.batch import BatchSplit, SplitLevel
from rltui.workload.needs import ModelNeed, Needs
from rltui.workload.roles import Lengths, Pass, Role, Workload

DEFAULTS = {"model": "Qwen/Qwen2.5-0.5B", "samples": 24, "micro": 4}


def whole_passes(job):
    samples, micro = job.config.size("samples"), job.config.size("micro")
    if samples % micro:
        fixes = tuple(change("micro", micro, size) for size in nearest_valid(micro, lambda size: not samples % size))
        yield Finding("old-micro", "error", "batch-split", "Uneven", "It must divide.", ("micro",), fixes=fixes)


def check_keys(job):
    yield from check_overrides(job.launch)
    yield from (unknown_key(key, job.config, DEFAULTS, trainer="Old") for key in job.config.origins.keys() - DEFAULTS)


def batch(job):
    samples = job.config.size("samples")
    return BatchSplit(1, 1, samples, samples, 1, job.config.size("micro"), tree=(SplitLevel(f"{samples} samples", 0),))


def workload(job):
    actor = Role("actor", job.models[job.config.text("model")], "ddp", 1, train=Pass(job.config.size("micro")))
    return Workload((actor,), Lengths(128, 128, 256))


class Old(LazyTrainer):
    name, title, folder = "old", "Old", Path(__file__).parent

    def recognizes(self, launch):
        return 80 * any(word.text == "old.train" for word in launch.words)

    def load(self):
        return Parts(
            find_release=lambda launch, search: Release(None, "checkout" if find_source(search, "old") else "inferred"),
            configure=lambda launch, release: apply_overrides(Config(DEFAULTS), read_overrides(launch)),
            edit=lambda launch, release, key, value: set_override(launch, key, value),
            unset=lambda launch, release, key: unset_override(launch, key),
            needs=lambda job: Needs((ModelNeed("model", job.config.text("model")),), gpus_per_node=1),
            batch=batch,
            check=lambda job: run_checks(job, [whole_passes]),
            check_keys=check_keys,
            workload=workload,
            key_help=lambda job: [KeyHelp("micro", "Batch", "Samples in one pass.")],
            knobs=lambda job: [Knob("micro", tuple(divisors(job.config.size("samples"))), "none", "more passes")],
            resize=lambda job, gpus_per_node, nodes: {},
        )


TRAINER = Old()
