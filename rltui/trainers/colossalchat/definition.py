"""ColossalChat, as the kit needs to know it."""

from typing import Any

from rltui.trainers.colossalchat.checks import buffer, pipeline
from rltui.trainers.colossalchat.checks.keys import check_keys
from rltui.trainers.colossalchat.knobs import knobs, resize
from rltui.trainers.colossalchat.layers import layers, with_hostfile
from rltui.trainers.colossalchat.layout import PipelineLayout, Script, layout_of
from rltui.trainers.colossalchat.needs import needs
from rltui.trainers.colossalchat.releases import KEYS, RELEASES
from rltui.trainers.colossalchat.workload import workload
from rltui.trainers.kit.definition import Definition
from rltui.trainers.kit.review import Rules


def _rules(layout: Script) -> Rules[Any]:
    return pipeline.RULES if isinstance(layout, PipelineLayout) else buffer.RULES


DEFINITION = Definition(
    releases=RELEASES,
    keys=KEYS,
    attach_files=with_hostfile,
    file_keys=["hostfile"],
    layers=layers,
    layout=layout_of,
    rules=_rules,
    check_keys=check_keys,
    needs=needs,
    workload=workload,
    knobs=[knobs],
    resize=resize,
)
