"""How many tokens the heaviest micro-batch of a run holds: at the least, most likely, and at the most."""

from __future__ import annotations

import math
from dataclasses import dataclass

from rltui.workload.roles import Lengths, Pass, RealLengths

# A bare question and a one-line answer: no data set is assumed to average less.
SHORTEST_PROMPT = 16
SHORTEST_RESPONSE = 8
# Lengths are taken to deviate by half their mean, and the heaviest of some 10,000 micro-batches
# to lie sqrt(2 ln 10,000), about four, deviations out.
DEVIATION = 0.5
HEAVIEST = 4.0


@dataclass(frozen=True)
class Spread:
    """The lengths of prompts, or of responses."""

    mean: float
    longest: float

    def heaviest_sum(self, count: float) -> float:
        likely = self.mean * (count + HEAVIEST * DEVIATION * math.sqrt(count))
        return min(count * self.longest, max(likely, self.mean * (count - 1) + self.longest))


@dataclass(frozen=True)
class Sequences:
    caps: Lengths
    prompt: Spread
    response: Spread
    budget_filled: float = 1.0
    """A trainer that balances its micro-batches may fill each only half way to the token budget."""

    @property
    def longest(self) -> float:
        return min(self.caps.total, self.prompt.longest + self.response.longest)

    def heaviest_sum(self, count: float) -> float:
        return min(count * self.longest, self.prompt.heaviest_sum(count) + self.response.heaviest_sum(count))


@dataclass(frozen=True)
class Load:
    """One micro-batch, on one GPU."""

    tokens: float
    response_tokens: float
    rows: float
    row_length: float
    """How far attention reaches."""


def likely_lengths(caps: Lengths, real: RealLengths | None) -> Sequences:
    real = real or RealLengths("")
    prompt = _spread(caps.prompt, real.prompt_mean, real.prompt_max)
    return Sequences(caps, prompt, _spread(caps.response, real.response_mean, real.response_max))


def highest_lengths(caps: Lengths, real: RealLengths | None) -> Sequences:
    """Responses grow as training goes on, so only their cap bounds them. Prompts stay as they are."""
    return Sequences(caps, likely_lengths(caps, real).prompt, Spread(caps.response, caps.response))


def lowest_lengths(caps: Lengths, real: RealLengths | None) -> Sequences:
    """Some micro-batch is at least as heavy as the mean one; nothing more is certain."""
    likely = likely_lengths(caps, real)
    prompt = likely.prompt.mean if real and real.prompt_mean else min(likely.prompt.mean, SHORTEST_PROMPT)
    trusted = real and real.response_mean and not real.typical
    response = likely.response.mean if trusted else min(likely.response.mean, SHORTEST_RESPONSE)
    return Sequences(caps, Spread(prompt, prompt), Spread(response, response), budget_filled=0.5)


def _spread(cap: int, mean: float | None, longest: int | None) -> Spread:
    most = min(cap, max(longest, mean or 0) if longest else cap)
    return Spread(min(most, mean or most), most)


def micro_batch_load(batch: Pass, lengths: Sequences, sequence_parallel: int) -> Load:
    caps = lengths.caps
    row = caps.total if batch.padding == "cap" else lengths.longest
    response_row = min(row, caps.response if batch.padding == "cap" else lengths.response.longest)
    # With no count of sequences, only the token budget limits a micro-batch.
    rows = min(batch.sequences or math.inf, batch.available or math.inf)
    if batch.padding == "removed" and rows < math.inf:
        tokens = lengths.heaviest_sum(rows)
        response_tokens = min(tokens, lengths.response.heaviest_sum(rows))
    else:
        tokens, response_tokens = rows * row, rows * response_row
    budget = (batch.token_budget or math.inf) * sequence_parallel * lengths.budget_filled
    if tokens > budget:
        tokens = max(row, budget)
        rows, response_tokens = max(1.0, tokens / max(row, 1)), min(response_tokens, tokens)
    return Load(tokens / sequence_parallel, response_tokens / sequence_parallel, rows, row)


def lengths_basis(caps: Lengths, real: RealLengths | None) -> str:
    if real is None:
        return f"the caps ({caps.prompt:,} + {caps.response:,} tokens); real lengths aren't known"
    likely = likely_lengths(caps, real)
    prompts = _describe("prompts", likely.prompt, caps.prompt)
    return f"{prompts}, {_describe('responses', likely.response, caps.response)} ({real.source})"


def _describe(what: str, spread: Spread, cap: int) -> str:
    if spread.mean == cap:
        return f"{what} at the cap of {cap:,}"
    if spread.mean == spread.longest:
        return f"{what} of {spread.longest:,.0f}"
    return f"{what} of {spread.mean:,.0f} on average, up to {spread.longest:,.0f}"
