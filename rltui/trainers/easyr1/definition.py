"""EasyR1, as the kit needs to know it."""

from rltui.trainers.easyr1.checks import rules_for
from rltui.trainers.easyr1.key_checks import check_keys
from rltui.trainers.easyr1.keys import CONFIG, KEYS, PROMPT_FORMAT
from rltui.trainers.easyr1.knobs import KNOBS, resize
from rltui.trainers.easyr1.layers import attach_files, layers
from rltui.trainers.easyr1.layout import EasyR1
from rltui.trainers.easyr1.needs import needs
from rltui.trainers.easyr1.releases import RELEASES
from rltui.trainers.easyr1.workload import workload
from rltui.trainers.kit.definition import Definition

DEFINITION = Definition(
    releases=RELEASES,
    keys=KEYS,
    attach_files=attach_files,
    file_keys=(CONFIG, PROMPT_FORMAT),
    layers=layers,
    resolvers={},
    layout=EasyR1,
    rules=rules_for,
    check_keys=check_keys,
    needs=needs,
    workload=workload,
    knobs=KNOBS,
    resize=resize,
)
