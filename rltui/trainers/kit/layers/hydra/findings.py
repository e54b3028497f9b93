"""What stops Hydra or OmegaConf: files, config groups, overrides and interpolations."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from rltui.findings import Finding, Fix, Severity
from rltui.trainers.config import Unknown
from rltui.trainers.hydra_style import check_overrides
from rltui.trainers.interpolation import Resolver
from rltui.trainers.kit.layers.hydra.documents import Objection
from rltui.trainers.kit.layers.hydra.layers import ComposedFiles
from rltui.trainers.kit.layers.hydra.refusals import Refusal, refusals, refused_for_hydra_itself
from rltui.trainers.spelling import closest_key

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.kit.layout import Layout

MOST_FINDINGS = 12
OVERRIDING = ("Hydra's config_loader_impl.py _apply_overrides_to_config",)
_COMPOSING = ("Hydra's defaults_list.py create_defaults_list",)


def has_unknown_arguments(launch: Launch) -> bool:
    """Whether a word that only running could tell may be any override."""
    return any(word.unknowns and "=" not in word.text for word in launch.words[3:])


@dataclass(frozen=True)
class HydraChecks:
    layout: Layout[Any]
    title: str
    """The trainer's."""
    label: str
    """The release, as the subject of a sentence."""
    knows_every_key: bool
    """False when the code that will run wasn't seen, and may be a fork with keys of its own."""
    is_stock_program: bool
    """A program of the user's own may register configs and resolvers in code."""

    @cached_property
    def files(self) -> ComposedFiles:
        return self.layout.config.layer(ComposedFiles)

    @property
    def severity(self) -> Severity:
        """Of what Hydra refuses for the keys that the config has."""
        return "error" if self.knows_every_key else "warning"

    @cached_property
    def refused(self) -> list[Refusal]:
        return list(islice(refusals(self.files.composed.values, self.files.value_overrides), MOST_FINDINGS))

    def of_composing(self) -> Iterator[Finding]:
        """What holds whichever keys the files have. The other checks need `files.is_whole`."""
        composer = self.files.composer
        # Whether a group may be chosen twice is for its defaults list to say.
        groups = {each.key for each in composer.overrides} - {each.key for each in self.files.value_overrides}
        yield from (each for each in self._of_words if not (_is_refused_repeat(each) and each.keys[0] in groups))
        yield from self._of_files()
        yield from (self._refused_override(each, "error") for each in refused_for_hydra_itself(composer.of_hydra))

    def of_overrides(self, absent: Callable[[Refusal], Iterable[Finding]]) -> Iterator[Finding]:
        """`absent` tells of a key that the config lacks, since only the trainer knows what became of it."""
        repeated = {each.keys[0] for each in self._of_words if _is_refused_repeat(each)}
        for refusal in self.refused:
            if refusal.kind == "other":
                yield self._refused_override(refusal, self.severity)
            elif refusal.kind == "absent":
                yield from absent(refusal)
            elif refusal.key not in repeated:
                yield self._key_exists(refusal)

    def of_interpolations(self, source: str, may_add_resolvers: bool) -> Iterator[Finding]:
        """For a trainer that resolves its whole config, in `source`, so that one which nothing reads stops it too."""
        config, short = self.layout.config, self.layout.short
        unresolved = [key for key in config.origins if type(config.values.get(key)) is Unknown]
        resolver = Resolver(config.raw, config.environment, config.resolvers)
        for key in unresolved:
            resolver.leaf(key)
        is_seen = self.knows_every_key and self.is_stock_program and not has_unknown_arguments(self.files.launch)
        for key in islice(filter(resolver.faults.__contains__, unresolved), MOST_FINDINGS):
            kind, name = resolver.faults[key]
            is_sure, origin, fixes = is_seen, config.origins[key], []
            if kind == "resolver":
                is_sure = is_seen and not may_add_resolvers
                title = f"calls {name}, which is no resolver"
                cause = f"Neither OmegaConf nor {self.title}'s own code defines it."
            elif kind == "cycle":
                title, cause = "refers to itself", f"It does so through {name}."
            else:
                title, cause = f"refers to {short(name)}, which is no key", "There is no value to put in its place."
                written = config.raw[key]
                if (meant := closest_key(name, config.raw)) and isinstance(written, str) and f"{{{name}}}" in written:
                    fixes.append(Fix(f"Refer to {meant}", set={key: written.replace(f"{{{name}}}", f"{{{meant}}}")}))
            yield Finding(
                "interpolation-broken",
                "error" if is_sure else "warning",
                "config",
                f"{short(key)} {title}",
                f"{cause} {self.title} stops when it resolves its config.",
                keys=(key,),
                file=origin.file,
                line=origin.line,
                fixes=tuple(fixes),
                sources=(source,),
            )

    @cached_property
    def _of_words(self) -> list[Finding]:
        sweeps = str(self.files.composed.hydra.get("hydra.mode")).upper() == "MULTIRUN"
        return list(check_overrides(self.files.launch, sweeps))

    def _of_files(self) -> Iterator[Finding]:
        composed = self.files.composed
        if composed.unreadable:
            yield Finding("config-unreadable", "error", "config", "A config file is no valid YAML", composed.unreadable)
        sees_all = self.knows_every_key and self.is_stock_program and self.files.composer.sees_all(composed)
        wrong = dict(self._wrong_options()) if sees_all else {}
        unfound = [name for name in composed.missing if name not in wrong]
        for name in unfound[:1]:
            cause = (
                f"Hydra stops if it can't find it either. Until it is read, {self.title}'s defaults stand in for it."
            )
            if self.layout.release.root is None and not self.is_stock_program:
                cause += " Run rltui from the checkout."
            yield Finding("config-missing", "warning", "config", f"The config {name[-50:]} wasn't found", cause)
        objections = [each for each in composed.objections if each.is_certain or not composed.missing]
        for objection in [*wrong.values(), *objections][:MOST_FINDINGS]:
            is_sure = objection.is_certain or (
                sees_all and not unfound and not has_unknown_arguments(self.files.launch)
            )
            yield self._objected(objection, "error" if is_sure else "warning")

    def _wrong_options(self) -> Iterator[tuple[str, Objection]]:
        files = self.files
        for choice, path in files.composed.wrong_choices:
            options = files.composer.options_of(choice.group, files.stock)
            name = posixpath.basename(path).removesuffix(".yaml")
            # Files whose names begin with _ aren't read.
            if options and not files.launch.words[choice.word].unknowns and "/_" not in path and "${" not in path:
                is_plain = not choice.prefix and choice.package is None and isinstance(choice.option, str)
                meant = next(iter(get_close_matches(name, options, 1)), None) if is_plain else None
                cause = f"Hydra stops, as it has only {', '.join(options[:12])}."
                yield path, Objection(f"{choice.group} has no option {name[:40]}", cause, choice.word, instead=meant)

    def _objected(self, objection: Objection, severity: Severity) -> Finding:
        override = next((each for each in self.files.composer.overrides if each.index == objection.word), None)
        fixes = []
        if override and objection.instead:
            key, option = override.key, objection.instead
            fixes.append(Fix(f"Write {key}={option}", set={key: option}, unset=(key,) if override.prefix else ()))
        elif override and (edits := self.files.launch.removal(override.index)):
            fixes.append(Fix("Remove it", edits=edits))
        return Finding(
            "config-refused",
            severity,
            "config",
            objection.title,
            objection.cause,
            keys=(override.key,) if override else (),
            file=override.origin.file if override else objection.file,
            line=override.origin.line if override else objection.line,
            fixes=tuple(fixes),
            sources=_COMPOSING,
        )

    def _refused_override(self, refusal: Refusal, severity: Severity) -> Finding:
        override = refusal.override
        edits = self.files.launch.removal(override.index)
        return Finding(
            "override-refused",
            severity,
            "config",
            f"Hydra refuses {override.prefix}{self.layout.short(override.key)}",
            refusal.reason,
            keys=(override.key,),
            file=override.origin.file,
            line=override.origin.line,
            fixes=(Fix("Remove it", edits=edits),) if edits else (),
            sources=OVERRIDING,
        )

    def _key_exists(self, refusal: Refusal) -> Finding:
        key, origin = refusal.key, refusal.override.origin
        return Finding(
            "key-exists",
            self.severity,
            "config",
            f"+{self.layout.short(key)} adds a key that exists",
            f"{self.label} has a value for it already, and Hydra refuses + for such a key.",
            keys=(key,),
            file=origin.file,
            line=origin.line,
            fixes=(Fix("Drop the +", set={key: refusal.override.value}),),
            sources=OVERRIDING,
        )


def _is_refused_repeat(finding: Finding) -> bool:
    return (finding.id, finding.severity) == ("duplicate-key", "error")
