from collections.abc import Iterator
from pathlib import Path

from rltui.findings import Finding
from rltui.trainers.checks import divisors, if_known
from rltui.trainers.kit.batch import StepSizes
from rltui.trainers.kit.definition import Definition
from rltui.trainers.kit.keys import Keys
from rltui.trainers.kit.layer import Defaults
from rltui.trainers.kit.layers.dotlist import DotList
from rltui.trainers.kit.layers.structured import Schema
from rltui.trainers.kit.layout import Layout
from rltui.trainers.kit.problems import Problem, nearest
from rltui.trainers.kit.releases import KitRelease
from rltui.trainers.kit.schemas.dataclasses import Field
from rltui.trainers.kit.unversioned import Unversioned
from rltui.trainers.spelling import unknown_key
from rltui.trainers.trainer import Knob
from rltui.workload.needs import ModelNeed, Needs
from rltui.workload.roles import Engine, Lengths, Pass, Role, Workload

SIZES = {"prompts": 64, "group": 8, "micro_batch": 4, "max_length": 2048, "gpus": 1}
SCHEMA = Schema({"model": Field("str?"), **{key: Field("int", default) for key, default in SIZES.items()}})


class TinyRl(Layout[KitRelease]):
    """Each step makes one update from all its samples."""

    def samples(self) -> int:
        return self.size("prompts") * self.size("group")

    def samples_per_gpu(self) -> int:
        return self.samples() // self.size("gpus")

    def step(self) -> StepSizes:
        gpus, prompts, group, micro_batch = map(self.size_if_known, ("gpus", "prompts", "group", "micro_batch"))
        keys = (("prompts", "group"), (), ("gpus",), ("micro_batch",))
        return StepSizes(gpus, gpus, prompts, group, if_known(self.samples), 1, micro_batch, None, keys)


def micro_batches_are_whole(job: TinyRl) -> Iterator[Problem]:
    size = job.size("micro_batch")
    if job.samples() % (job.size("gpus") * size):
        yield Problem(
            id="tinyrl-micro-batch",
            trait="",
            title=f"{job.samples()} samples don't make micro-batches of {size}",
            cause="Each GPU takes an equal part of a step, in whole micro-batches.",
            keys=("micro_batch", "prompts"),
            proposals=nearest("micro_batch", size, divisors(job.samples_per_gpu())),
            sources=("tinyrl/train.py",),
        )


def check_keys(job: TinyRl) -> Iterator[Finding]:
    yield from job.config.layer(DotList).findings()
    for key in job.config.origins:
        if not SCHEMA.takes(key):
            yield unknown_key(key, job.config, SCHEMA.fields, trainer="TinyRL")


def needs(job: TinyRl) -> Needs:
    model = if_known(lambda: job.config.text("model"))
    models = (ModelNeed("model", model),) if model else ()
    return Needs(models=models, gpus_per_node=job.size_if_known("gpus"), gpu_keys=("gpus",))


def workload(job: TinyRl) -> Workload:
    model, gpus, length = job.modelled("model"), job.size("gpus"), job.size("max_length")
    one_pass = Pass(sequences=job.size("micro_batch"))
    actor = Role("actor", model, "fsdp", shards=gpus, checkpointing=True, train=one_pass, infer=one_pass)
    engine = Engine("vllm", model, share=0.5, sleep="to-host")
    return Workload((actor,), Lengths(length // 2, length // 2, length), engine, gpus_per_node=gpus)


def knobs(job: TinyRl) -> Iterator[Knob]:
    sizes = tuple(size for size in divisors(job.samples_per_gpu()) if size != job.size("micro_batch"))
    yield Knob("micro_batch", sizes, "none", "more passes per update", ("actor-update", "log-probs"), micro_batch=True)


DEFINITION = Definition(
    releases=Unversioned("TinyRL"),
    keys=Keys(Path(__file__).parent),
    layers=lambda launch, release: [Defaults(SCHEMA.defaults), DotList(launch, SCHEMA)],
    layout=TinyRl,
    rules=[micro_batches_are_whole],
    check_keys=check_keys,
    needs=needs,
    workload=workload,
    knobs=[knobs],
    resize=lambda job, gpus_per_node, nodes: {"gpus": gpus_per_node},
)
