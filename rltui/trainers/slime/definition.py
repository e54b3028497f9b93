"""slime and miles, as the kit needs to know them."""

from dataclasses import replace
from pathlib import Path

from rltui.trainers.kit.definition import Definition
from rltui.trainers.kit.keys import Keys
from rltui.trainers.slime.checks import batch, options, placement
from rltui.trainers.slime.checks.keys import check_keys
from rltui.trainers.slime.knobs import KNOBS, resize
from rltui.trainers.slime.layers import FILE_KEYS, attach_files, layers
from rltui.trainers.slime.layout import Slime
from rltui.trainers.slime.needs import needs
from rltui.trainers.slime.releases import MILES_RELEASES, SLIME_RELEASES
from rltui.trainers.slime.workload import workload

DEFINITION = Definition(
    releases=SLIME_RELEASES,
    keys=Keys(Path(__file__).parent),
    layers=layers,
    layout=Slime,
    rules=(*batch.RULES, *placement.RULES, *options.RULES),
    check_keys=check_keys,
    needs=needs,
    workload=workload,
    knobs=KNOBS,
    resize=resize,
    attach_files=attach_files,
    file_keys=FILE_KEYS,
)
MILES = replace(DEFINITION, releases=MILES_RELEASES)
