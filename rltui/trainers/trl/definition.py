"""TRL and X-R1, as the kit needs to know them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from rltui.trainers.kit.definition import Definition
from rltui.trainers.kit.problems import Problem
from rltui.trainers.trl.checks import episodes, groups, launcher, options, padding, vllm
from rltui.trainers.trl.checks.keys import check_keys
from rltui.trainers.trl.command import FILE_KEYS, with_files
from rltui.trainers.trl.knobs import KNOBS, resize
from rltui.trainers.trl.layers import layers
from rltui.trainers.trl.layout import Trl
from rltui.trainers.trl.needs import needs
from rltui.trainers.trl.releases import TRL_RELEASES, X_R1_RELEASES
from rltui.trainers.trl.steps import Episodes, layout_of
from rltui.trainers.trl.traits import KEYS
from rltui.trainers.trl.workload import workload


def _rules(layout: Trl) -> Sequence[Callable[[Any], Iterable[Problem]]]:
    if isinstance(layout, Episodes):
        return (*episodes.RULES, *options.RULES, *launcher.RULES)
    return (*groups.RULES, *vllm.RULES, *options.RULES, *padding.RULES, *launcher.RULES)


DEFINITION = Definition(
    releases=TRL_RELEASES,
    keys=KEYS,
    layers=layers,
    layout=layout_of,
    rules=_rules,
    check_keys=check_keys,
    needs=needs,
    workload=workload,
    knobs=KNOBS,
    resize=resize,
    attach_files=with_files,
    file_keys=FILE_KEYS,
)
X_R1 = replace(DEFINITION, releases=X_R1_RELEASES)
