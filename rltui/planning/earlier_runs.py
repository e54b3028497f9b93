"""Decides what each earlier run shows about this job: its lengths, a higher peak, a lower one, or nothing."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from rltui.memory.correction import Comparison
from rltui.memory.estimate import own_phases_gib
from rltui.memory.lengths import HEAVIEST, RESPONSE_DEVIATION, combined
from rltui.trainers.config import Unknown, UnusableValueError
from rltui.trainers.trainer import NotModelledError
from rltui.workload.estimate import STEPS_FOR_A_PEAK

if TYPE_CHECKING:
    from rltui.facts.past import Past
    from rltui.store.peaks import Measurement, Setup
    from rltui.trainers.trainer import Job, Release, Trainer
    from rltui.workload.hardware import Gpu
    from rltui.workload.needs import Needs
    from rltui.workload.prompts import DataReport
    from rltui.workload.roles import Lengths, RealLengths, Workload

RUNS_USED = 5
FEW_CUT = 0.05
NEAR_THE_CAP = 0.9
"""Trainers drop the prompts that are over the cap, so a longest one this near it hints at longer ones."""
# Words in the names of settings that change what the model is asked, or how long it may go on.
_SHAPES_LENGTHS = re.compile(
    r"(?<![a-z])(turns?|think\w*|reasoning|template|tools?|agent|stop|eos|obs|system_prompt|prompt_(key|file)"
    r"|input_key|max_samples|dataset_config|topk)(?![a-z])"
)
_Answer = TypeVar("_Answer")


def sure_release(release: Release) -> str | None:
    return None if release.is_guess else release.version


@dataclass(frozen=True)
class EarlierRuns:
    trainer: Trainer
    job: Job
    needs: Needs
    past: Past
    training_set: DataReport | None
    workload_of: Callable[[Job], Workload]

    def lengths(self, otherwise: RealLengths | None) -> RealLengths | None:
        """The longest that the latest runs show, since a short run ends before responses have grown."""
        shown = [*filter(None, (self._lengths_shown(run, setup) for run, setup in self._on_this_data))]
        prompts = [each for each in shown if each.prompt_mean][:RUNS_USED]
        responses = [each for each in shown if each.response_mean][:RUNS_USED]
        tokenized = self.training_set and self.training_set.prompt_lengths
        if otherwise and (tokenized or not prompts):  # A few steps see only some of the data's prompts.
            prompts.append(otherwise)
        longest_prompts = max(prompts, key=lambda each: each.prompt_max or 0, default=None)
        if responses:
            return combined(longest_prompts, max(responses, key=lambda each: each.response_mean or 0))
        # Responses that were cut off are still at least that long.
        floor = max((run.lengths.response_mean or 0 for run, _ in self._on_this_data if run.lengths), default=0)
        disproved = otherwise and otherwise.typical and (otherwise.response_mean or 0) < floor
        return combined(longest_prompts, None if disproved else otherwise)

    def peaks(self, workload: Workload, gpu: Gpu, real: RealLengths | None, *, may_lower: bool) -> list[Comparison]:
        runs = [(run, setup) for run, setup in self._of_this_release if run.peak and run.gpu == gpu.name]
        found = (self._compared(run, setup, workload, gpu, real, may_lower) for run, setup in runs[:RUNS_USED])
        return [each for each in found if each and (each.phases_gib or each.excess_gib > 0)]

    @cached_property
    def _of_this_release(self) -> list[tuple[Measurement, Setup]]:
        release = sure_release(self.job.release)
        return [(run, run.setup) for run in self.past.runs if run.setup and run.setup.release == release]

    @cached_property
    def _on_this_data(self) -> list[tuple[Measurement, Setup]]:
        return [(run, setup) for run, setup in self._of_this_release if self._asked_the_same(run, setup)]

    def _asked_the_same(self, run: Measurement, setup: Setup) -> bool:
        data = self.needs.data[0] if self.needs.data else None
        if run.data != (data.paths if data else ()):
            return False
        rows = self.training_set.rows if self.training_set else None
        if rows and setup.rows and rows != setup.rows:
            return False
        relative = data and not data.hub_allowed and any(not path.startswith(("/", "~")) for path in data.paths)
        if (relative or run.model.startswith(".")) and setup.folder not in (None, self.job.launch.cwd):
            return False
        keys = self._remembered(("keys", run.run_id), lambda: _shaping(setup.config))
        now = self.job.config.values
        return all(_as_stored(now.get(key)) == setup.config.get(key) for key in (*keys, *self._shaping_keys_given))

    @cached_property
    def _shaping_keys_given(self) -> list[str]:
        return _shaping(self.job.config.origins)

    def _lengths_shown(self, run: Measurement, setup: Setup) -> RealLengths | None:
        """Without what the run's own caps hid."""
        caps = self._remembered(("caps", run.run_id), lambda: self.trainer.needs(self._as_launched(setup)).lengths)
        lengths, now = run.lengths, self.needs.lengths
        if lengths is None or caps is None or now is None:
            return None
        were_limited = caps.prompt_capped and (lengths.prompt_max or caps.prompt) >= NEAR_THE_CAP * caps.prompt
        if were_limited and now.prompt > caps.prompt:
            lengths = replace(lengths, prompt_mean=None, prompt_max=None)
        return _responses_uncut(lengths, run.cut_share, caps, now)

    def _compared(
        self, run: Measurement, setup: Setup, workload: Workload, gpu: Gpu, real: RealLengths | None, may_lower: bool
    ) -> Comparison | None:
        same_data = any(run is other for other, _ in self._on_this_data)
        assumed = real if same_data else None
        prompts = run.lengths if run.lengths and run.lengths.prompt_mean else assumed
        lengths = combined(prompts, run.lengths if run.lengths and run.lengths.response_mean else assumed)
        then = workload if setup.workload == workload.digest else self._rebuilt(run, setup, workload)
        if then is None or run.peak is None:
            return None
        card = replace(gpu, used_bytes=setup.others_bytes)
        key = ("phases", then.digest, card.name, card.total_bytes, card.used_bytes, lengths)
        if not (phases := self._remembered(key, lambda: own_phases_gib(then, card, lengths))):
            return None
        is_this_job = (setup.workload or then.digest) == workload.digest and same_data and self._same_libraries(setup)
        # Only one node is sampled, and other nodes may hold other roles.
        saw_it_all = (run.steps or 0) >= STEPS_FOR_A_PEAK and self.needs.nodes == 1
        stands_for_it = is_this_job and (run.peak.lower_bound or (may_lower and saw_it_all))
        return Comparison(replace(run.peak, estimated_gib=max(phases)), phases if stands_for_it else None)

    def _same_libraries(self, setup: Setup) -> bool:
        now, then = self.job.versions, setup.versions
        names = ("torch", "transformers", self.needs.engine or "", *self.needs.packages)
        return all(now[name] == then[name] for name in names if name in now and name in then)

    def _rebuilt(self, run: Measurement, setup: Setup, now: Workload) -> Workload | None:
        def rebuild() -> Workload | None:
            job = self._as_launched(setup)
            return self.workload_of(job) if self.trainer.batch(job).world_size == setup.world_size else None

        inputs = (now.expandable_segments, len(self.job.hardware.gpus), *self.job.models.values())
        return self._remembered(("workload", run.run_id, *inputs), rebuild)

    def _as_launched(self, setup: Setup) -> Job:
        config = self.job.config
        for _ in range(2):  # A key that follows a changed one may have been set apart from it then.
            config = config.with_values(dict(_differences(config.values, setup.config)))
        return replace(self.job, config=config)

    def _remembered(self, question: tuple[object, ...], answer: Callable[[], _Answer]) -> _Answer | Any:
        """None where the run's settings can't be worked with. No edit changes these, and each edit would ask again."""
        memo, key = self.past.memo, (self.job.release.version, *question)
        if key not in memo:
            found = None
            with suppress(NotModelledError, UnusableValueError):
                found = answer()
            memo[key] = found
        return memo[key]


def _responses_uncut(lengths: RealLengths, cut_share: float | None, then: Lengths, now: Lengths) -> RealLengths:
    # Where one budget covers prompt and response, a response is cut short of it.
    cap, new_cap = (min(caps.response, caps.total - (lengths.prompt_max or 0)) for caps in (then, now))
    more, mean = new_cap - cap, lengths.response_mean
    if more <= 0 or not mean or (not cut_share and (lengths.response_max or cap) < cap):
        return lengths
    if cut_share is None and mean * (1 + HEAVIEST * RESPONSE_DEVIATION) < cap:
        return replace(lengths, response_max=None)
    if cut_share is not None and cut_share <= FEW_CUT and mean < NEAR_THE_CAP * cap:
        return replace(lengths, response_mean=mean + cut_share * more, response_max=None)
    return replace(lengths, response_mean=None, response_max=None)


def _shaping(keys: Mapping[str, object]) -> list[str]:
    return [key for key in keys if _SHAPES_LENGTHS.search(key)]


def _as_stored(value: object) -> object:
    return value.text if isinstance(value, Unknown) else value


def _differences(now: Mapping[str, object], then: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    return ((key, then.get(key)) for key in {**now, **then} if _as_stored(now.get(key)) != then.get(key))
