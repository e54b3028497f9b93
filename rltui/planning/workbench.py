"""One open launch: its edits with undo, its facts as they arrive, and the plan that follows from both."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import NamedTuple

from rltui.agent.secrecy.known_secrets import learn_text, learn_values
from rltui.facts.gathering import Learn, Lookup, lookups
from rltui.facts.gpu_models import hardware_named
from rltui.facts.gpus import VISIBLE_DEVICES, device_ids, device_variables, read_hardware
from rltui.facts.identifying import identify
from rltui.facts.known import Choices, Facts
from rltui.findings import Fix, InputError
from rltui.hosts.host import Host
from rltui.launchfile import saving
from rltui.launchfile.launch import Launch
from rltui.launchfile.launchers import invocation
from rltui.launchfile.limits import LimitError
from rltui.launchfile.read.reading import unread
from rltui.planning.advice import needs_advice, with_advice
from rltui.planning.consequences import Consequences, consequences
from rltui.planning.editing import config_of, with_fix
from rltui.planning.fit.search import REPAIRS_THE_SCRIPT, fit
from rltui.planning.fit.trials import valid_values
from rltui.planning.opening import open_request
from rltui.planning.plan import Fit, Plan
from rltui.planning.planner import plan
from rltui.planning.request import PlanRequest
from rltui.planning.saving import ChangedFile, changed_on_disk, create, save
from rltui.planning.values import key_meant, parse_lengths, parse_value
from rltui.workload.hardware import Hardware
from rltui.workload.roles import RealLengths

OnProgress = Callable[[str, float | None], None]


class _Step(NamedTuple):
    """What undo goes back to."""

    launch: Launch
    unsaved_fixes: tuple[Fix, ...]
    consequences: Consequences
    facts: Facts
    """Only its trainer is taken back, since another launch may start another. The world stays as it was learnt."""


class Workbench:
    """Opening is quick and leaves out the slow facts. `gather` and `fit` may run in a thread while edits go on."""

    def __init__(self, request: PlanRequest) -> None:
        if request.gpus and request.devices:
            raise InputError("--gpus plans for another machine and --devices picks GPUs of this one. Give only one.")
        self._lock = Lock()
        self._planned: tuple[Launch, Facts, Plan] | None = None
        self._undo: list[_Step] = []
        self._redo: list[_Step] = []
        self.unsaved_fixes: tuple[Fix, ...] = ()
        self.consequences = Consequences()
        """What the last edit changed besides its own keys, and what it left alone."""
        self._open(request)
        if request.devices:
            self.choose_devices(device_ids(request.devices))
        if request.settings:
            self.apply(self._typed(request.settings))

    def _typed(self, settings: Mapping[str, str]) -> Fix:
        """All as one edit. Each is read after those before it, which may have named another config file."""
        launch, values = self.launch, dict[str, object]()
        for typed, text in settings.items():
            config = config_of(launch, self.facts)
            key = key_meant(typed, config)
            values[key] = parse_value(key, text, config.values.get(key))
            launch = with_fix(launch, self.facts, Fix(key, set={key: values[key]}))
        return Fix(", ".join(values), set=values)

    def _open(self, request: PlanRequest, relaunch_of: str | None = None) -> None:
        request, files, launch = open_request(request)
        guessed = files.workdir if files.workdir_is_guessed else None
        facts = Facts(environment=files.host.environment(), guessed_workdir=guessed, choices=_choices(request))
        launch, facts = _identified(launch, files.host, replace(facts, relaunch_of=relaunch_of), request.trainer)
        if started := invocation(launch.words):  # Read now, so that `changed_on_disk` covers the program too.
            program = started.target.replace(".", "/") + ".py" if started.is_module else started.target
            launch.opening.disk.data(launch.resolve(program))
        learn_values(facts.environment, launch.variables, launch.known_exports, request.settings)
        learn_text(*launch.files.values())
        with self._lock:
            self._request, self.files, self.launch, self.facts = request, files, launch, facts

    @property
    def request(self) -> PlanRequest:
        """Opens the saved file as it is planned now; unsaved edits are not in it."""
        return replace(self._request, args=self.launch.args, variables=self.launch.variables, settings={})

    @property
    def host(self) -> Host:
        return self.files.host

    @property
    def plan(self) -> Plan:
        return self._current()[2]

    def _current(self) -> tuple[Launch, Facts, Plan]:
        """A plan with what it was made from, which another thread may have replaced by now."""
        launch, facts, planned = self.launch, self.facts, self._planned
        if planned is None or planned[0] is not launch or planned[1] is not facts:
            planned = self._planned = (launch, facts, plan(launch, facts))
        return planned

    # Slow work

    @property
    def stale(self) -> bool:
        """Whether `gather` has anything to do, as after an edit of the model or one that runs out of memory."""
        return next(self._lookups(), None) is not None or needs_advice(self.plan)

    def gather(self, on_progress: OnProgress = lambda doing, done: None, *, only_quick: bool = False) -> None:
        """Learn every missing fact, then work out the fixes that take a search. `only_quick` skips those and the data.

        `on_progress` is called before each lookup and during long ones, and `plan` may have changed by then.
        An exception from it cancels the rest.
        """
        while lookup := next((lookup for lookup in self._lookups() if not (only_quick and lookup.slow)), None):
            on_progress(lookup.doing, None)
            try:
                self.learn(lookup.run(partial(on_progress, lookup.doing)))
            except OSError as error:
                raise InputError(f"{lookup.doing} failed: {error.strerror or error}") from None
        launch, facts, current = self._current()
        if needs_advice(current) and not only_quick:
            on_progress("Looking for settings that fit", None)
            self._planned = (launch, facts, with_advice(current, facts))
        _age_new_objects()

    def fit(self) -> Fit:
        return fit(self.launch, self.facts)

    def _lookups(self) -> Iterator[Lookup]:
        current = self.plan
        return lookups(current.launch, current.needs, self.facts, self.host)

    def learn(self, update: Learn) -> None:
        with self._lock:
            self.facts = update(self.facts)

    # Edits

    def parse(self, key: str, text: str) -> object:
        return parse_value(key, text, config_of(self.launch, self.facts).values.get(key))

    def valid_values(self, key: str) -> list[object]:
        """Values that the trainer's rules accept with everything else as it is; empty where there is no short list."""
        return valid_values(self.plan, self.facts, key)

    def preview(self, fix: Fix) -> Plan:
        return plan(with_fix(self.launch, self.facts, fix), self.facts)

    def set(self, key: str, value: object) -> None:
        self.apply(Fix(key, set={key: value}))

    def unset(self, key: str) -> None:
        self.apply(Fix(key, unset=(key,)))

    def apply(self, fix: Fix) -> None:
        before = self.plan
        self._step(with_fix(self.launch, self.facts, fix), fix)
        self.consequences = consequences(before, self.plan, self.facts, fix)

    def change_shared(self) -> None:
        """Make the last edit again, in the variables and anchors that it went round. Undo takes it back to before."""
        if self.consequences.spared:
            fix = replace(self.unsaved_fixes[-1], shared=True)
            self.undo()
            self.apply(fix)

    def supply(self, name: str, value: str) -> None:
        """Give a value to one of `launch.unknowns`. It can change what is launched, so the trainer is found again."""
        launch, facts = _identified(
            self.launch.with_variable(name, value), self.host, self.facts, self._request.trainer
        )
        self._step(launch)
        self.learn(partial(_with_trainer_of, facts))

    def undo(self) -> bool:
        return self._move(self._undo, self._redo)

    def redo(self) -> bool:
        return self._move(self._redo, self._undo)

    def _step(self, launch: Launch, *fixes: Fix) -> None:
        learn_values(launch.variables, *(values for fix in fixes for values in (fix.set, fix.env)))
        self._undo.append(self._present())
        self._redo.clear()
        self.consequences = Consequences()
        self.launch, self.unsaved_fixes = launch, self.unsaved_fixes + fixes
        _age_new_objects()

    def _move(self, source: list[_Step], to: list[_Step]) -> bool:
        if not source:
            return False
        to.append(self._present())
        step = source.pop()
        self.launch, self.unsaved_fixes, self.consequences = step.launch, step.unsaved_fixes, step.consequences
        self.learn(partial(_with_trainer_of, step.facts))
        return True

    def _present(self) -> _Step:
        return _Step(self.launch, self.unsaved_fixes, self.consequences, self.facts)

    # What to plan for

    def choose_devices(self, names: Iterable[str]) -> None:
        """GPUs of the host, by index or UUID. A finding says so if the script's own export overrides them."""
        hardware = read_hardware(self.host)
        variables, launch = device_variables(hardware.gpus, names), self.launch
        for name, value in variables.items():
            launch = launch.with_variable(name, value)
        self._step(launch)
        self.learn(lambda facts: replace(facts, hardware=hardware))
        self._choose(replace(self._request, gpus=None, devices=variables[VISIBLE_DEVICES]))

    def choose_hardware(self, spec: str | None) -> None:
        """As --gpus; None goes back to the host's own."""
        self._choose(replace(self._request, gpus=spec, devices=None))

    def choose_model(self, name: str | None) -> None:
        self._choose(replace(self._request, model=name))
        self.learn(lambda facts: replace(facts, models={}))

    def choose_lengths(self, prompt: str | None, response: str | None) -> None:
        """Each is `MEAN`, `MEAN:MAX` or None."""
        self._choose(replace(self._request, prompt_tokens=prompt, response_tokens=response))

    def assume(self, hardware: Hardware, lengths: RealLengths | None) -> None:
        """What a log says of the GPUs and the lengths."""
        self.learn(lambda facts: replace(facts, choices=replace(facts.choices, hardware=hardware, lengths=lengths)))

    def _choose(self, request: PlanRequest) -> None:
        choices = _choices(request)
        self._request = request
        self.learn(lambda facts: replace(facts, choices=choices))

    # Files

    @property
    def can_save(self) -> bool:
        """False for pasted text and logs, which `save_as` can write to a new file."""
        return self.launch.kind in ("script", "yaml", "toml") and self._request.text is None

    @property
    def dirty(self) -> bool:
        return bool(saving.changed_files(self.launch))

    @property
    def outside_files(self) -> list[str]:
        """Edits that went to an argument or a variable, since that is the value that wins. No save holds them."""
        args, variables = self._request.args, self._request.variables
        changed = [f"{name}={value}" for name, value in self.launch.variables.items() if variables.get(name) != value]
        changed += [word for word in self.launch.args if word not in args]
        return [f"{text} is given outside the file, so it is not saved. Pass it when you launch." for text in changed]

    def diff(self, fix: Fix | None = None) -> str:
        """Of the unsaved edits, or of what `fix` would change."""
        if fix is None:
            return saving.diff(self.launch)
        return saving.diff(with_fix(saving.as_saved(self.launch), self.facts, fix))

    def save(self) -> list[str]:
        """The paths written. All are saved or none."""
        if not self.can_save:
            raise InputError(f"{self._request.path} is no launch file that can be saved. Put the command in a script.")
        written = save(saving.changed_files(self.launch), self.files)
        self.launch, self.unsaved_fixes, self.consequences = saving.as_saved(self.launch), (), Consequences()
        self._undo = [self._rebased(step) for step in self._undo]
        self._redo.clear()
        return written

    def save_as(self, path: str) -> str:
        """Write the script to a new local file, and go on with that one."""
        path = os.path.abspath(os.path.expanduser(path))
        others = [change.path for change in saving.changed_files(self.launch) if change.path != self.launch.path]
        create(path, saving.encoded(self.launch, self.launch.path))
        self.reload(replace(self.request, path=path, text=None, on_host=False), keep_edits=bool(others))
        return path

    def changed_on_disk(self) -> list[ChangedFile]:
        """The files that the plan read, and that someone has changed, removed or made since."""
        return changed_on_disk(self.launch, self.files)

    def reload(self, request: PlanRequest | None = None, *, keep_edits: bool = True) -> list[str]:
        """Read the files again, as after an outside editor, and make the unsaved edits anew.

        Returns a sentence for each edit that could not be made again. Undo still holds the text as it was.
        """
        unsaved, before = self.unsaved_fixes if keep_edits else (), self._present()
        self._open(request or self.request, self.facts.relaunch_of)
        self._undo, self._redo, self.unsaved_fixes = [self._rebased(before)], [], ()
        self.consequences, lost = Consequences(), []
        for fix in unsaved:
            try:
                self.apply(self._anew(fix))
            except InputError as error:
                lost.append(f"An edit was not made again ({fix.text}). {error}")
        return lost

    def _rebased(self, step: _Step) -> _Step:
        """A step from before the files on disk became what they are now."""
        return _Step(saving.rebased(step.launch, self.launch), (), Consequences(), step.facts)

    def _anew(self, fix: Fix) -> Fix:
        """Text edits go by offsets into the old text, so the repair is taken from the new text's findings."""
        if not fix.edits:
            return fix
        repairs = [each for finding in self.plan.findings for each in finding.fixes if each.edits]
        wanted = [each for each in repairs if each.text in fix.text or fix.text.startswith(REPAIRS_THE_SCRIPT)]
        return replace(fix, edits=tuple(dict.fromkeys(edit for each in wanted for edit in each.edits)))


def _identified(launch: Launch, host: Host, facts: Facts, trainer: str | None) -> tuple[Launch, Facts]:
    """A script that can't be followed is checked as no trainer's, whichever was asked for."""
    try:
        return identify(launch, host, facts, None if launch.unread else trainer)
    except LimitError as error:  # Of a config file that it names.
        if launch.kind != "script":
            raise
        return identify(unread(launch, error.cause), host, facts, None)


def _with_trainer_of(other: Facts, facts: Facts) -> Facts:
    return replace(
        facts,
        trainer=other.trainer,
        release=other.release,
        interpreter=other.interpreter,
        guessed_source=other.guessed_source,
    )


def _age_new_objects() -> None:
    """Has the garbage collector walk them now, while they are few. Left to pile up, they stall one edit by 10-30 ms."""
    gc.collect(0)


def _choices(request: PlanRequest) -> Choices:
    hardware = hardware_named(request.gpus) if request.gpus else None
    lengths = parse_lengths(request.prompt_tokens, request.response_tokens)
    return Choices(hardware, request.model, request.python, lengths, request.scheduled)
