"""ColossalChat behind the Trainer interface."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from rltui.trainers.colossalchat.scripts import script_of
from rltui.trainers.lazy import LazyTrainer, Parts

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch


class ColossalChat(LazyTrainer):
    name = "colossalchat"
    title = "ColossalChat"
    folder = Path(__file__).parent

    def recognizes(self, launch: Launch) -> int:
        return 70 if script_of(launch) else 0

    def attach_files(self, launch: Launch) -> Launch:
        from rltui.trainers.colossalchat.settings import with_hostfile

        return with_hostfile(launch)

    def load(self) -> Parts:
        from rltui.trainers.colossalchat import key_help, knobs, needs, releases, rules, settings, workload

        return Parts(
            find_release=releases.find_release,
            configure=settings.configure,
            edit=settings.edit,
            needs=needs.needs,
            batch=rules.batch_split,
            check=rules.findings,
            check_keys=settings.check_keys,
            workload=workload.workload,
            key_help=key_help.key_help,
            knobs=knobs.knobs,
            resize=knobs.resize,
        )
