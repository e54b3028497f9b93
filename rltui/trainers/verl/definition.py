"""verl and Search-R1, as the kit needs to know them. They differ only in their releases."""

from dataclasses import replace

from rltui.trainers.kit.definition import Definition
from rltui.trainers.verl.checks.keys import check_keys
from rltui.trainers.verl.checks.rules import rules_for
from rltui.trainers.verl.display import ShownLayout
from rltui.trainers.verl.keys import KEYS
from rltui.trainers.verl.knobs import KNOBS, resize
from rltui.trainers.verl.layers import RESOLVERS, attach_files, layers
from rltui.trainers.verl.needs import needs
from rltui.trainers.verl.releases import RELEASES, SEARCH_R1_RELEASES
from rltui.trainers.verl.workload import workload

DEFINITION = Definition(
    releases=RELEASES,
    keys=KEYS,
    attach_files=attach_files,
    layers=layers,
    resolvers=RESOLVERS,
    layout=ShownLayout,
    rules=rules_for,
    check_keys=check_keys,
    needs=needs,
    workload=workload,
    knobs=KNOBS,
    resize=resize,
)
SEARCH_R1_DEFINITION = replace(DEFINITION, releases=SEARCH_R1_RELEASES)
