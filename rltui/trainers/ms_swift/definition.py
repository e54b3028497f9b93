"""ms-swift, as the kit needs to know it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rltui.trainers.kit.definition import Definition
from rltui.trainers.kit.problems import Problem
from rltui.trainers.ms_swift.checks import batch, options
from rltui.trainers.ms_swift.checks.keys import check_keys
from rltui.trainers.ms_swift.files import FILE_KEYS, with_files
from rltui.trainers.ms_swift.knobs import KNOBS, resize
from rltui.trainers.ms_swift.layers import layers
from rltui.trainers.ms_swift.layout import Swift
from rltui.trainers.ms_swift.needs import needs
from rltui.trainers.ms_swift.releases import RELEASES
from rltui.trainers.ms_swift.steps import Grpo, MegatronGrpo, layout_of
from rltui.trainers.ms_swift.traits import KEYS
from rltui.trainers.ms_swift.workload import workload


def _rules(layout: Swift) -> Sequence[Callable[[Any], Iterable[Problem]]]:
    if isinstance(layout, Grpo):
        return (*batch.GRPO_RULES, *options.GRPO_RULES)
    return (*batch.MEGATRON_RULES, *options.MEGATRON_RULES) if isinstance(layout, MegatronGrpo) else ()


DEFINITION = Definition(
    releases=RELEASES,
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
