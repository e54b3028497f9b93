"""SkyRL, as the kit needs to know it."""

from rltui.trainers.kit.definition import Definition
from rltui.trainers.skyrl.checks import batch, options, placement
from rltui.trainers.skyrl.checks.keys import check_keys
from rltui.trainers.skyrl.knobs import KNOBS, resize
from rltui.trainers.skyrl.layers import attach_files, layers
from rltui.trainers.skyrl.layout import SkyRl
from rltui.trainers.skyrl.needs import needs
from rltui.trainers.skyrl.releases import KEYS, RELEASES
from rltui.trainers.skyrl.workload import workload

DEFINITION = Definition(
    releases=RELEASES,
    keys=KEYS,
    attach_files=attach_files,
    layers=layers,
    resolvers={},
    layout=SkyRl,
    rules=(*batch.RULES, *placement.RULES, *options.RULES),
    check_keys=check_keys,
    needs=needs,
    workload=workload,
    knobs=KNOBS,
    resize=resize,
)
