"""Which ColossalChat a launch runs: its flags, and the rules that its source holds."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from rltui.launchfile.launchers import invocation
from rltui.trainers.colossalchat.scripts import SCRIPTS, script_of
from rltui.trainers.flag_style import flag_names
from rltui.trainers.flags import Flag, Flags
from rltui.trainers.kit.keys import Keys
from rltui.trainers.kit.releases import KitRelease, Releases, least, named
from rltui.trainers.kit.schemas.argparse import read_flags
from rltui.trainers.kit.traits import Marker, find_traits
from rltui.trainers.source import SourceTree, find_source

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.trainer import SourceSearch

KEYS = Keys(Path(__file__).parent)
_PROMPTS, _RAY = (SCRIPTS["prompts"],), (SCRIPTS["ray"],)
_BOOSTED = (SCRIPTS["ppo"], SCRIPTS["grpo"])
_LOOP = ("coati/trainer/base.py", "coati/trainer/ppo.py")
MARKERS = {
    "buffer": Marker(_LOOP, "fit", r"def fit"),
    "timesteps": Marker(_LOOP, "fit", r"time % update_timesteps == 0"),
    "restarts-loader": Marker(_LOOP, "fit", r"next\(iter\(self\.prompt_dataloader"),
    "experience-batch": Marker((*_PROMPTS, *_BOOSTED), "main", r"[(,]batch_size=args\.experience_batch_size"),
    "no-lone-sampler": Marker(_PROMPTS, "main", r"drop_last=True\) prompt_dataloader"),
    "views-sliced-logits": Marker(("coati/trainer/ppo.py",), "training_step", r"ptx_log_probs\.view\(-1"),
    "auto-cannot-accumulate": Marker(_BOOSTED, "train", r"'gemini_auto' and args\.accumulation_steps > 1"),
    "gemini-has-no-lora": Marker(_BOOSTED, "train", r"if 'gemini' in args\.plugin and (args\.)?lora"),
    "needs-template": Marker(_BOOSTED, "train", r"os\.path\.exists\(args\.conversation_template_config"),
    "prompt-gets-the-rest": Marker(_BOOSTED, "train", r"args\.max_length - args\.max_seq_len"),
    "hybrid-parallel": Marker((*_BOOSTED, *_RAY), "train", r"tp_size=args\.tp|'tp_size': args"),
    "groups": Marker(("coati/experience_maker/naive.py",), "make_experience", r"view\(-1, self\.num_generation"),
    "ray-mini-batch": Marker(_RAY, "__main__", r"args\.train_batch_size % args\.train_minibatch_size == 0"),
    "ray-micro-batch": Marker(_RAY, "__main__", r"args\.num_generations >= args\.train_microbatch_size"),
    "ray-verifier": Marker(_RAY, "__main__", r"args\.code_verifier_api_url is not None"),
    "ray-updates": Marker(
        ("coati/distributed/launch.py",), "launch_distributed", r"num_producers % \(train_batch_size"
    ),
    "ray-generation": Marker(("coati/distributed/producer.py",), "__init__", r"batch_size % microbatch_size == 0"),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class ColossalRelease(KitRelease):
    script: str
    flags: Flags


def _script(launch: Launch) -> str:
    return script_of(launch) or "ppo"


class ColossalReleases(Releases[ColossalRelease]):
    def bundled(self, name: str, launch: Launch) -> ColossalRelease:
        """The nearest that has the script."""
        script, wanted = _script(launch), self.names.index(name)
        name = min(self._with_script(script), key=lambda other: abs(self.names.index(other) - wanted))
        flags = self._flags(name, script)
        return ColossalRelease(name, "", nearest=name, traits=self.traits_of(name), script=script, flags=flags)

    def from_source(self, launch: Launch, search: SourceSearch) -> ColossalRelease | None:
        """The script is often an edited copy, which may lie apart from the `coati` package or have none in sight."""
        if (call := invocation(launch.words)) is None:
            return None
        path = PurePosixPath(launch.resolve(call.target))
        near = replace(search, folders=(*map(str, path.parents[:3]), *search.folders))
        tree = find_source(near, *self.marker_files) or SourceTree(search.host, str(path.parent))
        stated = self.stated_version(tree, search) if tree.has(self.marker_files[0]) else None
        release = self.read(tree, launch, stated)
        return release and replace(release, version=stated, source="checkout", root=tree.root)

    def read(self, tree: SourceTree, launch: Launch, stated: str | None) -> ColossalRelease | None:
        call, script = invocation(launch.words), _script(launch)
        text = tree.read(launch.resolve(call.target)) if call else None
        if not (own := read_flags(text or "")):
            return None
        nearest = self.most_like(self._distances([flag.name for flag in own], script, exactly=True), stated)

        def source(path: str) -> str | None:
            return text if path == SCRIPTS[script] else tree.read(path) if path.startswith("coati/") else None

        traits = frozenset(find_traits(MARKERS, source))
        if not tree.has(self.marker_files[0]):
            traits |= {trait for trait in self.traits_of(nearest) if MARKERS[trait].files[0].startswith("coati/")}
        return ColossalRelease(None, "", nearest=nearest, traits=traits, script=script, flags=Flags(own))

    def fitting(self, launch: Launch) -> Sequence[str]:
        call = invocation(launch.words)
        written = flag_names(launch, call.arguments_start) if call else []
        return least(self._distances(written, _script(launch), exactly=False))

    def rule_defaults(self, name: str, launch: Launch) -> Mapping[str, object]:
        return self._flags(name, _script(launch)).defaults

    def _with_script(self, script: str) -> list[str]:
        return self.table.releases_with(f"{script}:num_episodes")

    def _flags(self, name: str, script: str) -> Flags:
        return Flags(map(Flag.from_json, named(self.table.at(name), f"{script}:").values()))

    def _distances(self, written: Collection[str], script: str, exactly: bool) -> dict[str, int]:
        def distance(flags: Flags) -> int:
            lacking = sum(not flags.matching(name) for name in written)
            return lacking + exactly * sum(flag.name not in written for flag in flags.all)

        return {name: distance(self._flags(name, script)) for name in self._with_script(script)}


RELEASES = ColossalReleases(
    title="ColossalChat",
    table_path=Path(__file__).with_name("releases.json"),
    markers=MARKERS,
    marker_files=("coati/trainer/base.py",),
    # It is run from a clone of ColossalAI and numbered with it. The installed colossalai says nothing of that clone.
    package="",
    version_files=("../../version.txt",),
)
