"""What the search for a fit may turn, those that keep the experiment first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rltui.findings import Effect
from rltui.trainers.checks import divisors, if_known
from rltui.trainers.kit.knobs import ALL_PHASES, ENGINE_SHARES, halvings
from rltui.trainers.prime_rl import keys
from rltui.trainers.prime_rl.layout import PrimeRl
from rltui.trainers.trainer import Knob

HEAD_CHUNK_TOKENS = 1024


def resize(job: PrimeRl, gpus_per_node: int, nodes: int) -> dict[str, int]:
    return if_known(lambda: _pools(job, gpus_per_node, nodes)) or {}


def _pools(job: PrimeRl, gpus: int, nodes: int) -> dict[str, int]:
    """They keep their proportions, in whole engines where that leaves the trainer a GPU."""
    if job.is_multi_node:
        infer = min(job.config.integer("deployment.num_infer_nodes", 1), nodes // 2) * job.is_on("inference")
        sizes = {"deployment.num_train_nodes": nodes - infer, "deployment.num_infer_nodes": infer}
        return {keys.GPUS_PER_NODE: gpus, **sizes}
    infer = 0
    if job.infer_gpus > 0:
        engine = job.size(keys.ENGINE_PARALLEL) if job.size(keys.ENGINE_PARALLEL) < gpus else 1
        infer = max(1, gpus * job.infer_gpus // (job.infer_gpus + job.train_gpus) // engine) * engine
    wider = {keys.GPUS_PER_NODE: gpus} if gpus > job.size(keys.GPUS_PER_NODE) else {}
    return {keys.TRAIN_GPUS: max(1, gpus - infer - job.teacher_gpus), keys.INFER_GPUS: infer, **wider}


def _knob(job: PrimeRl, name: str, values: Iterable[object], cost: str, effect: Effect = "none") -> Knob:
    key = job.key(name)
    return Knob(key, tuple(value for value in values if value != job.config.values.get(key)), effect, cost, ALL_PHASES)


def _trainer(job: PrimeRl) -> Iterator[Knob]:
    if job.config.get(keys.HEAD_CHUNK) == "disabled":
        yield _knob(job, keys.HEAD_CHUNK, [HEAD_CHUNK_TOKENS], "a slower output layer")
    if not job.is_on("trainer.model.ac"):
        yield _knob(job, "trainer.model.ac", [{}], "a third more compute")
    yield _knob(job, "trainer.model.reshard_after_forward", [True], "more communication in training")
    knob = _knob(job, keys.FSDP_OFFLOAD, [True], "host RAM, and a much slower update")
    yield replace(knob, along_with={keys.OPTIMIZER_OFFLOAD: False})


def _engine(job: PrimeRl) -> Iterator[Knob]:
    if job.infer_gpus > 0:
        yield _knob(job, keys.ENGINE_SHARE, ENGINE_SHARES, "fewer sequences generated at once")
        yield _knob(job, keys.ENGINE_PARALLEL, divisors(job.infer_gpus), "more communication in rollout")
        if job.config.get(job.key(keys.ENGINE_LENGTH)) is None:
            length = job.size(job.deciding(keys.ROLLOUT_LENGTH))
            yield _knob(job, keys.ENGINE_LENGTH, [length], "longer rollouts end early", "experiment")


def _experiment(job: PrimeRl) -> Iterator[Knob]:
    yield _knob(job, "trainer.model.optimization_dtype", ["bfloat16"], "weights in 16 bits", "experiment")
    yield _knob(job, job.deciding(keys.ROW), halvings(job.row), "long rollouts are cut", "experiment")


KNOBS = (_trainer, _engine, _experiment)
