"""What an edit changes besides the keys that it names, and what that does to training."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from rltui.facts.situation import job_of
from rltui.findings import Effect, Fix, InputError, worst_effect
from rltui.planning.editing import config_of, with_fix
from rltui.planning.values import format_value

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.launchfile.launch import Launch
    from rltui.planning.plan import Plan
    from rltui.trainers.config import Config

_GROUPS_OF_THE_EXPERIMENT = ("Batch", "Lengths", "Model", "Algorithm", "Data")


class Moved(NamedTuple):
    """A setting's old and new value. None stands for one that isn't set."""

    before: object
    after: object


@dataclass(frozen=True)
class Consequences:
    """Settings are by key, those that the user wrote first. An exported variable is `$NAME`."""

    computed: Mapping[str, Moved] = field(default_factory=dict)
    """The other settings that changed, since they are computed from an edited one."""
    spared: tuple[str, ...] = ()
    """The variables and anchors that were left as they are, since other settings use them: `$N`, `&batch`."""
    find_sharing: Callable[[], Mapping[str, Moved]] = field(default=dict, compare=False, repr=False)

    @cached_property
    def sharing(self) -> Mapping[str, Moved]:
        """What else would change if those were changed instead. It takes a second edit, so it waits to be asked for."""
        return self.find_sharing()

    def then(self, later: Consequences, asked: Container[str]) -> Consequences:
        """With those of a later edit, which set the keys in `asked`. The choice stays this edit's."""
        computed = {key: moved for key, moved in self.computed.items() if key not in asked}
        for key, moved in later.computed.items():
            computed[key] = Moved(computed.get(key, moved).before, moved.after)
        return replace(self, computed={key: moved for key, moved in computed.items() if moved.before != moved.after})


def consequences(before: Plan, after: Plan, facts: Facts, fix: Fix) -> Consequences:
    if fix.edits and not fix.set:
        return Consequences()
    computed = dict(_others_moved(before.launch, before.config, after.launch, after.config, fix))
    if fix.shared or not after.launch.spared:
        return Consequences(computed)
    return Consequences(computed, after.launch.spared, partial(_sharing, before.launch, after, facts, fix))


def _sharing(launch: Launch, after: Plan, facts: Facts, fix: Fix) -> dict[str, Moved]:
    try:
        shared = with_fix(launch, facts, replace(fix, shared=True))
    except InputError:
        return {}
    return dict(_others_moved(after.launch, after.config, shared, config_of(shared, facts), fix))


def weighed(start: Plan, facts: Facts, fix: Fix) -> tuple[Fix, Launch]:
    """The fix as it really works on this launch, and the launch that it makes. Raises InputError.

    A setting that would follow it and make its effect worse is held at its value. The effect counts the rest.
    """
    launch = with_fix(start.launch, facts, fix)
    following = _following(start, facts, launch, fix)
    effects = _effects(start, facts, following)
    worse = [key for key, effect in effects.items() if worst_effect((effect, fix.effect)) != fix.effect]
    held = {key: value for key in worse if isinstance(value := following[key].before, int | float | str)}
    if held and (holding := _holding(start, facts, fix, held)):
        fix, launch = holding
        following = _following(start, facts, launch, fix)
        effects = _effects(start, facts, following)
    computed = {key: moved.after for key, moved in following.items()}
    return replace(fix, computed=computed, effect=worst_effect((fix.effect, *effects.values()))), launch


def _holding(start: Plan, facts: Facts, fix: Fix, held: Mapping[str, object]) -> tuple[Fix, Launch] | None:
    kept = " and ".join(f"{key} at {format_value(value)}" for key, value in held.items())
    holding = replace(fix, text=f"{fix.text.rstrip('.')}, keeping {kept}", set={**fix.set, **held})
    try:
        return holding, with_fix(start.launch, facts, holding)
    except InputError:
        return None


def _following(start: Plan, facts: Facts, launch: Launch, fix: Fix) -> dict[str, Moved]:
    """Only what the user wrote: a trainer's own effect for a key allows for the defaults that follow it."""
    if fix.edits:  # What a repair brings back was meant all along.
        start_launch = start.launch.with_edits(fix.edits)
        before = config_of(start_launch, facts)
    else:
        before = start.config
    after = config_of(launch, facts)
    moved = _keys_moved(before, after, fix)
    return {key: each for key, each in moved if key in before.origins or key in after.origins}


def _effects(start: Plan, facts: Facts, moved: Mapping[str, Moved]) -> dict[str, Effect]:
    if not moved or start.trainer is None or start.release is None:
        return {}
    knobs = start.trainer.knobs(job_of(start.launch, start.release, start.config, facts))
    stated: dict[str, Effect] = {
        entry.key: "experiment" if entry.group in _GROUPS_OF_THE_EXPERIMENT else "none" for entry in start.key_help
    }
    stated |= {knob.key: knob.effect for knob in reversed(knobs)}

    def guessed(key: str) -> Effect:
        """A number that the script works out for a key that rltui doesn't know may mean anything."""
        origin = start.config.origins.get(key)
        is_argument = origin is not None and origin.word is not None
        return "experiment" if is_argument and isinstance(moved[key].after, int | float) else "none"

    return {key: stated.get(key) or guessed(key) for key in moved}


def _others_moved(
    launch: Launch, config: Config, edited: Launch, edited_config: Config, fix: Fix
) -> Iterator[tuple[str, Moved]]:
    yield from sorted(_keys_moved(config, edited_config, fix), key=lambda each: each[0] not in config.origins)
    asked = {format_value(value).lower() for value in fix.set.values()}
    for name, old in launch.env.items():
        new = edited.env.get(name, old)
        # An export that took the very value is the variable that the key is written with.
        if new.text != old.text and name not in fix.env and (fix.shared or new.text.lower() not in asked):
            yield f"${name}", Moved(old.text, new.text)


def _keys_moved(before: Config, after: Config, fix: Fix) -> Iterator[tuple[str, Moved]]:
    """A default that comes or goes, as with another config group, is no change to a setting."""
    old, new = before.values, after.values
    keys = [key for key, value in new.items() if old.get(key, value) != value]
    keys += [key for key in sorted(before.origins.keys() ^ after.origins.keys()) if (key in old) != (key in new)]
    asked = tuple(f"{key}." for key in (*fix.set, *fix.unset))
    for key in keys:
        is_asked = f"{key}.".startswith(asked) or any(each.startswith(f"{key}.") for each in asked)
        if not is_asked and repr(old.get(key)) != repr(new.get(key)):
            yield key, Moved(old.get(key), new.get(key))
