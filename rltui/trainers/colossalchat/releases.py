"""Which ColossalChat a launch runs: its flags, and the rules that its source holds."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from rltui.launchfile.launchers import invocation
from rltui.trainers.colossalchat.scripts import SCRIPTS, script_of
from rltui.trainers.flag_style import flag_names
from rltui.trainers.flags import Flag, Flags
from rltui.trainers.kit.schemas.argparse import read_flags
from rltui.trainers.markers import Marker, find_traits
from rltui.trainers.rulebook import TRAIT, MarkedRelease, group_candidates, named
from rltui.trainers.source import SourceTree, find_source, load_table, requested_release

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.trainer import Job, SourceSearch

TABLE = Path(__file__).with_name("releases.json")
_PROMPTS, _RAY = (SCRIPTS["prompts"],), (SCRIPTS["ray"],)
_BOOSTED = (SCRIPTS["ppo"], SCRIPTS["grpo"])
_LOOP = ("coati/trainer/base.py", "coati/trainer/ppo.py")
MARKERS = {
    "buffer": Marker(_LOOP, "fit", r"def fit"),
    "timesteps": Marker(_LOOP, "fit", r"time % update_timesteps == 0"),
    "restarts-loader": Marker(_LOOP, "fit", r"next iter self\.prompt_dataloader"),
    "experience-batch": Marker((*_PROMPTS, *_BOOSTED), "main", r"[ ,]batch_size=args\.experience_batch_size"),
    "no-lone-sampler": Marker(_PROMPTS, "main", r"drop_last=True prompt_dataloader"),
    "views-sliced-logits": Marker(("coati/trainer/ppo.py",), "training_step", r"ptx_log_probs\.view -1"),
    "auto-cannot-accumulate": Marker(_BOOSTED, "train", r"'gemini_auto' and args\.accumulation_steps > 1"),
    "gemini-has-no-lora": Marker(_BOOSTED, "train", r"if 'gemini' in args\.plugin and (args\.)?lora"),
    "needs-template": Marker(_BOOSTED, "train", r"os\.path\.exists args\.conversation_template_config"),
    "prompt-gets-the-rest": Marker(_BOOSTED, "train", r"args\.max_length - args\.max_seq_len"),
    "hybrid-parallel": Marker((*_BOOSTED, *_RAY), "train", r"tp_size=args\.tp|'tp_size': args"),
    "groups": Marker(("coati/experience_maker/naive.py",), "make_experience", r"view -1, self\.num_generation"),
    "ray-mini-batch": Marker(_RAY, "__main__", r"args\.train_batch_size % args\.train_minibatch_size == 0"),
    "ray-micro-batch": Marker(_RAY, "__main__", r"args\.num_generations >= args\.train_microbatch_size"),
    "ray-verifier": Marker(_RAY, "__main__", r"args\.code_verifier_api_url is not None"),
    "ray-updates": Marker(("coati/distributed/launch.py",), "launch_distributed", r"num_producers % train_batch_size"),
    "ray-generation": Marker(("coati/distributed/producer.py",), "__init__", r"batch_size % microbatch_size == 0"),
}


@dataclass(frozen=True)
class ColossalRelease(MarkedRelease):
    script: str = "ppo"
    flags: Flags = Flags(())  # noqa: RUF009
    flags_read: bool = False
    """Whether the flags are those of the user's own script, which is often an edited copy."""


def release_of(job: Job) -> ColossalRelease:
    assert isinstance(job.release, ColossalRelease)
    return job.release


def bundled_flags(release: str, script: str) -> Flags:
    return Flags(
        map(
            Flag.from_json,
            (row for name, row in load_table(TABLE).at(release).items() if name.startswith(f"{script}:")),
        )
    )


def _bundled_traits(release: str) -> frozenset[str]:
    return frozenset(named(load_table(TABLE).at(release), TRAIT))


def find_release(launch: Launch, search: SourceSearch) -> ColossalRelease:
    script, call, table = script_of(launch) or "ppo", invocation(launch.words), load_table(TABLE)
    having = table.releases_with(f"{script}:num_episodes")
    if search.requested_version:
        wanted = table.releases.index(requested_release("ColossalChat", search.requested_version, table.releases))
        name = min(having, key=lambda name: abs(table.releases.index(name) - wanted))
        return ColossalRelease(
            name, "--trainer", traits=_bundled_traits(name), script=script, flags=bundled_flags(name, script)
        )
    path = launch.resolve(call.target) if call else "/"
    text = SourceTree(search.host, posixpath.dirname(path)).read(posixpath.basename(path)) or ""
    own = read_flags(text)
    written = [flag.name for flag in own] or (flag_names(launch, call.arguments_start) if call else [])
    likely = _closest(written, having, script, exactly=bool(own))
    if not own:
        candidates = group_candidates(likely, _bundled_traits, lambda name: bundled_flags(name, script).defaults)
        flags, traits = bundled_flags(likely[-1], script), _bundled_traits(likely[-1])
        return ColossalRelease(likely[-1], "inferred", traits=traits, candidates=candidates, script=script, flags=flags)
    folders = (*map(str, PurePosixPath(path).parents[:3]), *search.folders)
    package = find_source(replace(search, folders=folders), "coati/trainer/base.py")
    traits = _own_traits(text, script, package.read if package else None, _bundled_traits(likely[-1]))
    root = package.root if package else posixpath.dirname(path)
    return ColossalRelease(
        likely[-1], "checkout", root, traits=traits, script=script, flags=Flags(own), flags_read=True
    )


def _closest(written: Collection[str], releases: list[str], script: str, exactly: bool) -> list[str]:
    def distance(release: str) -> int:
        flags = bundled_flags(release, script)
        lacking = sum(not flags.matching(name) for name in written)
        return lacking + exactly * sum(flag.name not in written for flag in flags.all)

    distances = {release: distance(release) for release in releases}
    return [release for release in releases if distances[release] == min(distances.values())]


def _own_traits(
    text: str, script: str, read: Callable[[str], str | None] | None, bundled: frozenset[str]
) -> frozenset[str]:
    """Where the `coati` package isn't found, its part is taken from the closest release."""
    in_package = {name for name, marker in MARKERS.items() if marker.files[0].startswith("coati/")}

    def source(path: str) -> str | None:
        return text if path == SCRIPTS[script] else read(path) if read and path.startswith("coati/") else None

    return frozenset(find_traits(MARKERS, source)) | (frozenset() if read else bundled & in_package)
