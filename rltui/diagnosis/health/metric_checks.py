"""Failures that raise nothing. Each check wants a lasting change, because healthy runs have spikes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from math import isfinite, isnan
from statistics import median

from rltui.diagnosis.matching.templates import Filler
from rltui.diagnosis.snapshot import MemorySample
from rltui.findings import Category, Finding, Fix
from rltui.logs.metrics import Metrics

WINDOW, EARLY = 400, 40
"""How many records at the end are judged, and how many at the start they are compared with."""
LASTING_NAN, LASTING_INF = 3, 10
"""Loss scaling overflows for a few steps on purpose, and that shows as inf."""
SHORT, LONG = 5, 10
CLIMB_STAGES = 6

LOWER_RATE = Fix("Lower {@learning_rate}", {"@learning_rate": "{half}"}, effect="experiment", confirmed=False)
RAISE_KL = Fix("Raise {@kl_coefficient}", {"@kl_coefficient": "{double}"}, effect="experiment", confirmed=False)
RAISE_LENGTH = Fix("Raise {@response_length}", {"@response_length": "{double}"}, effect="experiment", confirmed=False)
READ_SAMPLES = Fix("Read a few responses beside their rewards", confirmed=False)


@dataclass(frozen=True)
class _Run:
    metrics: Metrics
    filler: Filler

    def recent(self, name: str, count: int) -> list[float]:
        """The last `count` finite values, or none if there aren't that many."""
        values = [value for value in self.metrics.series(name, WINDOW).values if isfinite(value)]
        return values[-count:] if len(values) >= count else []

    def early(self, name: str, judged: int) -> float | None:
        """Its median over the first steps, apart from the last `judged`."""
        first = replace(self.metrics, count=min(EARLY, self.metrics.count - judged)).series(name).values
        values = [value for value in first[:LONG] if isfinite(value)]
        return median(values) if len(values) >= LASTING_NAN else None

    def warning(self, name: str, category: Category, title: str, cause: str, *fixes: Fix) -> Finding:
        filled = tuple(fix for template in fixes if (fix := self.filler.fix(template)))
        return Finding(name, "warning", category, title, cause, tuple(k for f in filled for k in f.set), fixes=filled)


def check_metrics(metrics: Metrics, filler: Filler) -> list[Finding]:
    run = _Run(metrics, filler)
    return [finding for check in _CHECKS if metrics.count and (finding := check(run))]


def _not_finite(run: _Run) -> Finding | None:
    for name, words in (("grad_norm", "gradient norm"), ("loss", "loss")):
        steps, values = run.metrics.series(name, WINDOW)
        streak = list(takewhile(lambda value: not isfinite(value), reversed(values)))
        lately = sum(not isfinite(value) for value in values[-2 * LONG :])
        if sum(map(isnan, streak)) >= LASTING_NAN or len(streak) >= LASTING_INF:
            since = f"since step {steps[-len(streak)]:,}" + (" at least" if len(streak) == WINDOW else "")
            cause = "Such updates are skipped or spoil the weights, so the run no longer learns."
            resume = Fix("Resume from a checkpoint saved before it began", confirmed=False)
            title = f"The {words} has been {values[-1]} {since}"
            finding = run.warning("lasting-nan", "numerics", title, cause, LOWER_RATE, resume)
            return replace(finding, severity="error", message=f"{run.metrics.canonical[name]}:{values[-1]}")
        if len(values) >= 3 * LONG and lately >= SHORT:
            title = f"The {words} wasn't finite in {lately} of the last {2 * LONG} steps"
            return run.warning("frequent-nan", "numerics", title, "Those updates are lost.", LOWER_RATE)
    return None


def _exploding_gradients(run: _Run) -> Finding | None:
    now, start = run.recent("grad_norm", SHORT), run.early("grad_norm", SHORT)
    if not now or start is None or median(now) < max(10, 20 * start):
        return None
    title = f"The gradient norm has grown from {start:.3g} to {median(now):.3g}"
    cause = "Clipping limits the step, but not its direction. A collapse in reward often follows."
    return run.warning("exploding-gradients", "numerics", title, cause, LOWER_RATE)


def _equal_rewards(run: _Run) -> Finding | None:
    highest, spread = run.recent("max_reward", LONG), run.recent("reward_spread", 2 * LONG)
    means = run.recent("reward", 2 * LONG)
    if highest and highest == run.recent("min_reward", LONG):
        title = f"Every reward has been {highest[-1]:g} for {LONG} steps"
    elif spread and not any(spread):
        title = f"Each prompt's rewards have all been equal for {2 * LONG} steps"
    elif not highest and not spread and len(set(means)) == 1:
        title = f"The mean reward has been exactly {means[-1]:g} for {2 * LONG} steps"
    else:
        return None
    cause = "Equal rewards give no advantage to learn from. The reward may miss the answer's format, or the task be "
    return run.warning("equal-rewards", "data", title, cause + "too hard or too easy.", READ_SAMPLES)


def _entropy_collapse(run: _Run) -> Finding | None:
    now, start = run.recent("entropy", LONG), run.early("entropy", LONG)
    if not now or start is None or not 0 <= median(now) < min(0.05, start / 10):
        return None
    title = f"Entropy has collapsed from {start:.3g} to {median(now):.3g}"
    cause = "The policy now gives nearly the same response every time, so it has stopped exploring."
    return run.warning("entropy-collapse", "numerics", title, cause, LOWER_RATE, RAISE_KL)


def _kl_blow_up(run: _Run) -> Finding | None:
    now, start = run.recent("kl", SHORT), run.early("kl", SHORT)
    if not now or start is None or median(now) < max(1, 10 * start):
        return None
    title = f"KL has blown up from {start:.3g} to {median(now):.3g} a token"
    cause = "The policy is far from the reference model. Its text may have degenerated, or be gaming the reward."
    return run.warning("kl-blow-up", "numerics", title, cause, RAISE_KL, LOWER_RATE, READ_SAMPLES)


def _pinned_length(run: _Run) -> Finding | None:
    clipped, lengths, longest = (run.recent(name, LONG) for name in ("clipped", "length", "max_length"))
    if clipped and median(clipped) >= 0.8:
        title = f"{median(clipped):.0%} of responses are cut off at the length limit"
    elif not clipped and lengths and min(lengths) >= 0.995 * max(longest or lengths) > SHORT:
        title = f"Responses are pinned at {max(longest or lengths):,.0f} tokens"
    else:
        return None
    cause = "A response that is cut off rarely earns a reward. The limit may be too low, or the model never stops."
    stop = Fix("Check the chat template and the end-of-sequence token", confirmed=False)
    return run.warning("pinned-length", "sequence-length", title, cause, RAISE_LENGTH, stop)


def _logged_host_memory_climbs(run: _Run) -> Finding | None:
    values = run.metrics.series("host_memory", WINDOW).values
    peaks = _steady_climb(values) if len(values) >= SHORT * CLIMB_STAGES else None
    if not peaks or peaks[-1] < 1.5 * peaks[0]:
        return None
    title = f"Host memory keeps climbing: {peaks[0]:,.0f} to {peaks[-1]:,.0f} GB in {len(values)} steps"
    return _climbing("host", title, "The log doesn't state the limit. Ray kills workers at 95% of the node's RAM.")


_CHECKS: Sequence[Callable[[_Run], Finding | None]] = (
    _not_finite,
    _exploding_gradients,
    _equal_rewards,
    _entropy_collapse,
    _kl_blow_up,
    _pinned_length,
    _logged_host_memory_climbs,
)


def check_samples(samples: Sequence[MemorySample], step_seconds: float) -> Iterator[Finding]:
    span = samples[-1].time - samples[0].time if samples else 0
    # Memory rises and falls within a step, so each stage must hold a whole one.
    if span < max(120, CLIMB_STAGES * step_seconds):
        return
    for kind, words in (("gpu", "GPU"), ("host", "Host")):
        peaks = _steady_climb([share for sample in samples if (share := getattr(sample, kind)) is not None])
        if peaks and peaks[-1] >= 0.75 and (rise := peaks[-1] - peaks[0]) >= max(0.03, (1 - peaks[-1]) / 2):
            minutes = max(0, 1 - peaks[-1]) / rise * span * (CLIMB_STAGES - 1) / CLIMB_STAGES / 60
            title = f"{words} memory keeps climbing: {peaks[0]:.0%} to {peaks[-1]:.0%} in {span / 60:.0f} min"
            yield _climbing(kind, title, f"At this rate it is full in about {max(1, minutes):.0f} min.")


def _climbing(kind: str, title: str, cause: str) -> Finding:
    category: Category = "gpu-memory" if kind == "gpu" else "host-memory"
    save = Fix("Make sure that a checkpoint is saved before then")
    return Finding(f"{category}-climbing", "warning", category, title, cause, fixes=(save,))


def _steady_climb(values: Sequence[float]) -> list[float] | None:
    """The peak of each stage, if each is above the last and the rise isn't levelling off."""
    size = len(values) // CLIMB_STAGES
    if not size:
        return None
    peaks = [max(values[end - size : end]) for end in range(len(values), size - 1, -size)][:CLIMB_STAGES][::-1]
    rises = [later - earlier for earlier, later in pairwise(peaks)]
    return peaks if all(rise > 0 for rise in rises) and rises[-1] >= median(rises) / 2 else None


def stall(quiet_seconds: float, step_seconds: float | None) -> Finding:
    quiet = f"{quiet_seconds // 60:.0f} min" if quiet_seconds >= 60 else f"{quiet_seconds:.0f} s"
    title = (
        f"No step for {quiet}; one usually takes {max(1, step_seconds):,.0f} s"
        if step_seconds
        else f"No output for {quiet}"
    )
    cause = "It may be validating or saving. If not, a rank is probably waiting for one that died or fell behind."
    dump = Fix("See where the workers are", command="ray stack")
    return Finding("stall", "warning", "communication", title, cause, fixes=(dump,))
