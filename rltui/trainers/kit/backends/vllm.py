"""What holds for vLLM whichever trainer starts it. The rules that SGLang shares are in `engines`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal

from rltui.trainers.kit.backends.engines import length_is_within_the_model
from rltui.trainers.kit.problems import Problem, setting
from rltui.trainers.source import ReleaseTable, Version, parse_version

if TYPE_CHECKING:
    from rltui.trainers.kit.layout import Layout
    from rltui.workload.model import ModelShape


def share_meaning(vllm: Version) -> Literal["total", "total-with-others", "total-must-be-free"]:
    """`Engine.share_of` for that release's default engine, which is V1 from 0.8."""
    if vllm >= (0, 9, 1):
        return "total-must-be-free"
    return "total-with-others" if vllm >= (0, 8, 0) else "total"


def version_in_use(installed: Mapping[str, str], table: ReleaseTable, release: str) -> Version:
    """The installed one, or else the one that the release pins, which its table holds under `vllm`."""
    index = table.releases.index(release)
    pinned = next(version for first, last, version in table.spans["vllm"] if first <= index <= last)
    return parse_version(installed.get("vllm")) or parse_version(pinned) or (0, 0, 0)


def step_holds_a_sequence(layout: Layout[Any], key: str, longest: int, cause: str) -> Iterator[Problem]:
    """`key` is `max_num_batched_tokens`. `cause` says who refuses it: vLLM does only without chunked prefill."""
    if (tokens := layout.config.size(key)) < longest:
        title = f"max_num_batched_tokens {tokens:,} is under a sequence of {longest:,}"
        proposals, sources = [setting({key: longest})], ("vLLM's SchedulerConfig",)
        yield Problem("batched-tokens", "", title, cause, (key,), proposals, "error", "sequence-length", sources)


def length_fits_the_context(layout: Layout[Any], model: ModelShape, key: str, length: int) -> Iterator[Problem]:
    """`length` is the engine's `max_model_len`, and `key` is that or a part of it."""
    if not layout.job.environment.get("VLLM_ALLOW_LONG_MAX_MODEL_LEN"):
        cause = "vLLM refuses to start with a max_model_len beyond the model's context."
        for problem in length_is_within_the_model(layout, model, key, length, cause):
            yield problem._replace(sources=("vLLM: config, _get_and_verify_max_len",))
