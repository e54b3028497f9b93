"""AReaL, as the kit needs to know it."""

from pathlib import Path

from rltui.trainers.areal.checks import RULES
from rltui.trainers.areal.key_checks import check_keys
from rltui.trainers.areal.knobs import KNOBS
from rltui.trainers.areal.layers import PROGRAM, layers
from rltui.trainers.areal.layout import Areal
from rltui.trainers.areal.needs import needs
from rltui.trainers.areal.placing import resize
from rltui.trainers.areal.releases import RELEASES
from rltui.trainers.areal.workload import workload
from rltui.trainers.kit.definition import Definition
from rltui.trainers.kit.keys import Keys

DEFINITION = Definition(
    releases=RELEASES,
    keys=Keys(Path(__file__).parent),
    attach_files=PROGRAM.attach_config,
    layers=lambda launch, release: layers(launch, release.other_configs, release.fields),
    resolvers={},
    layout=Areal,
    rules=RULES,
    check_keys=check_keys,
    needs=needs,
    workload=workload,
    knobs=KNOBS,
    resize=resize,
)
