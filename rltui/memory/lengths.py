"""How many tokens the heaviest micro-batch of a run holds: at the least, most likely, and at the most."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

from rltui.workload.roles import Lengths, Pass, RealLengths

# A bare question and a one-line answer: no data set is assumed to average less.
SHORTEST_PROMPT = 16
SHORTEST_RESPONSE = 8
# Standard deviations as a share of the mean, measured in two public GSM8K logs (see facts/dataset_lengths.json).
PROMPT_DEVIATION = 0.25
RESPONSE_DEVIATION = 0.4
# The heaviest of some 10,000 micro-batches lies about this many deviations out.
HEAVIEST = 4.0
# The mean sequence as a share of the caps in public training logs: the median, and the least.
USUALLY_FILLED = 0.3
LEAST_FILLED = 0.16
_NORMAL = NormalDist()


@dataclass(frozen=True)
class Spread:
    """The lengths of prompts, or of responses."""

    mean: float
    longest: float
    deviation: float = 0.0

    def above_mean(self, deviations: float) -> float:
        return min(self.longest - self.mean, deviations * self.deviation * self.mean)

    def excess(self, count: float) -> float:
        """How far the heaviest sum of `count` lengths lies above the mean one."""
        outlier = self.longest - self.mean
        return min(count * outlier, max(outlier, HEAVIEST * self.deviation * self.mean * math.sqrt(count)))


@dataclass(frozen=True)
class Sequences:
    caps: Lengths
    prompt: Spread
    response: Spread
    budget_filled: float = 1.0
    """A trainer that balances its micro-batches may fill each only half way to the token budget."""
    real_row: float | None = None
    """Mean real tokens in a padded row, where that is known."""
    row_filled: float = 1.0
    """Otherwise, the share of a padded row that is taken to be real."""

    @property
    def longest(self) -> float:
        return min(self.caps.total, self.prompt.longest + self.response.longest)

    def heaviest_sum(self, count: float) -> float:
        excess = math.hypot(self.prompt.excess(count), self.response.excess(count))
        return min(count * self.longest, count * (self.prompt.mean + self.response.mean) + excess)

    def longest_sum(self, count: float, share: float) -> float:
        """Of `count` sequences from the longest `share` of them, were lengths normally distributed."""
        above = _NORMAL.pdf(_NORMAL.inv_cdf(share)) / share if share < 1 else 0
        excess = math.hypot(self.prompt.above_mean(above), self.response.above_mean(above))
        return count * min(self.longest, self.prompt.mean + self.response.mean + excess)


@dataclass(frozen=True)
class Load:
    """One micro-batch, on one GPU."""

    tokens: float
    response_tokens: float
    rows: float
    row_length: float
    """How far attention reaches."""


def combined(prompts: RealLengths | None, responses: RealLengths | None) -> RealLengths | None:
    """The prompts of one source and the responses of another."""
    if prompts is responses:
        return prompts
    if responses is None or not responses.response_mean:
        return prompts and replace(prompts, response_mean=None, response_max=None)
    if prompts is None or not prompts.prompt_mean:
        return replace(responses, prompt_mean=None, prompt_max=None)
    source = f"prompts {prompts.source}, responses {responses.source}"
    return replace(responses, source=source, prompt_mean=prompts.prompt_mean, prompt_max=prompts.prompt_max)


def effective_caps(caps: Lengths, real: RealLengths | None) -> Lengths:
    if caps.prompt_capped or real is None or not (real.prompt_max or real.prompt_mean):
        return caps
    mean = real.prompt_mean or 0
    prompt = math.ceil(max(mean, real.prompt_max or mean * (1 + HEAVIEST * PROMPT_DEVIATION)))
    return Lengths(prompt, caps.response, caps.total - caps.prompt + prompt)


def likely_lengths(caps: Lengths, real: RealLengths | None) -> Sequences:
    real = real or RealLengths("")
    prompt = _spread(caps.prompt, real.prompt_mean, real.prompt_max, PROMPT_DEVIATION)
    response = _spread(caps.response, real.response_mean, real.response_max, RESPONSE_DEVIATION)
    real_row = real.prompt_mean + real.response_mean if real.prompt_mean and real.response_mean else None
    return Sequences(caps, prompt, response, real_row=real_row, row_filled=USUALLY_FILLED)


def highest_lengths(caps: Lengths, real: RealLengths | None) -> Sequences:
    """Responses grow as training goes on, so only their cap bounds them. Prompts stay as they are."""
    return replace(likely_lengths(caps, real), response=Spread(caps.response, caps.response), row_filled=LEAST_FILLED)


def lowest_lengths(caps: Lengths, real: RealLengths | None) -> Sequences:
    """Some micro-batch is at least as heavy as the mean one; nothing more is certain."""
    likely = likely_lengths(caps, real)
    prompt = likely.prompt.mean if real and real.prompt_mean else min(likely.prompt.mean, SHORTEST_PROMPT)
    trusted = real and real.response_mean and not real.typical
    response = likely.response.mean if trusted else min(likely.response.mean, SHORTEST_RESPONSE)
    return Sequences(caps, Spread(prompt, prompt), Spread(response, response), budget_filled=0.5)


def _spread(cap: int, mean: float | None, longest: int | None, deviation: float) -> Spread:
    most = min(cap, max(longest, mean or 0) if longest else cap)
    return Spread(min(most, mean or most), most, deviation)


def micro_batch_load(batch: Pass, lengths: Sequences, sequence_parallel: int) -> Load:
    caps = lengths.caps
    row = caps.total if batch.padding == "cap" else lengths.longest
    response_row = min(row, caps.response if batch.padding == "cap" else lengths.response.longest)
    # With no count of sequences, only the token budget limits a micro-batch.
    rows = min(batch.sequences or math.inf, batch.available or math.inf)
    if batch.padding == "removed" and rows < math.inf:
        tokens = lengths.heaviest_sum(rows)
        if batch.sorted_among:
            # Half of the longest are on the way up, and half on the way down.
            tokens = max(tokens, lengths.longest_sum(rows, 2 * rows / batch.sorted_among))
        response_tokens = min(tokens, rows * lengths.response.mean + lengths.response.excess(rows))
    else:
        tokens, response_tokens = rows * row, rows * response_row
    budget = (batch.token_budget or math.inf) * sequence_parallel * lengths.budget_filled
    if batch.budget_omits_padding:
        budget *= max(1.0, row / lengths.real_row if lengths.real_row else 1 / lengths.row_filled)
    if tokens > budget:
        tokens = max(row, budget)
        rows, response_tokens = max(1.0, tokens / max(row, 1)), min(response_tokens, tokens)
    return Load(tokens / sequence_parallel, response_tokens / sequence_parallel, rows, row)


def later_micro_batch(batch: Pass) -> Pass:
    """One that follows another in the same update. Under a token budget it holds at most half of the update."""
    if batch.token_budget is None or not batch.available:
        return batch
    return replace(batch, available=max(1, batch.available // 2))


def lengths_basis(caps: Lengths, real: RealLengths | None) -> str:
    if real is None and caps.prompt_capped:
        shared = caps.total < caps.prompt + caps.response
        limit = f"the cap ({caps.total:,}" if shared else f"the caps ({caps.prompt:,} + {caps.response:,}"
        return f"{limit} tokens); real lengths aren't known"
    likely = likely_lengths(caps, real)
    prompts = _describe("prompts", likely.prompt, caps.prompt)
    if not caps.prompt_capped:
        prompts = f"prompts assumed to be {caps.prompt:,} tokens"
    source = real.source if real else "real lengths aren't known"
    return f"{prompts}, {_describe('responses', likely.response, caps.response)} ({source})"


def _describe(what: str, spread: Spread, cap: int) -> str:
    if spread.mean >= cap:
        return f"{what} at the cap of {cap:,}"
    if spread.mean == spread.longest:
        return f"{what} of {spread.longest:,.0f}"
    return f"{what} of {spread.mean:,.0f} on average, up to {spread.longest:,.0f}"
