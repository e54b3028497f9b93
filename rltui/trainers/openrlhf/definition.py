"""OpenRLHF, as the kit needs to know it."""

from rltui.trainers.kit.definition import Definition
from rltui.trainers.openrlhf.checks import batch, options, placement
from rltui.trainers.openrlhf.checks.keys import check_keys
from rltui.trainers.openrlhf.knobs import KNOBS, resize
from rltui.trainers.openrlhf.layers import layers
from rltui.trainers.openrlhf.layout import OpenRlhf
from rltui.trainers.openrlhf.needs import needs
from rltui.trainers.openrlhf.releases import RELEASES
from rltui.trainers.openrlhf.traits import KEYS
from rltui.trainers.openrlhf.workload import workload

DEFINITION = Definition(
    releases=RELEASES,
    keys=KEYS,
    layers=layers,
    layout=OpenRlhf,
    rules=(*batch.RULES, *placement.RULES, *options.RULES),
    check_keys=check_keys,
    needs=needs,
    workload=workload,
    knobs=KNOBS,
    resize=resize,
)
