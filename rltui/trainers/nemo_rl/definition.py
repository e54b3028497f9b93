"""NeMo-RL, as the kit needs to know it."""

from rltui.trainers.kit.definition import Definition
from rltui.trainers.nemo_rl.checks import batch, options, parallel
from rltui.trainers.nemo_rl.checks.keys import check_keys
from rltui.trainers.nemo_rl.knobs import KNOBS, resize
from rltui.trainers.nemo_rl.layers import RESOLVERS, attach_files, layers
from rltui.trainers.nemo_rl.layout import NemoRl
from rltui.trainers.nemo_rl.needs import needs
from rltui.trainers.nemo_rl.releases import RELEASES
from rltui.trainers.nemo_rl.stock import KEYS
from rltui.trainers.nemo_rl.workload import workload

DEFINITION = Definition(
    releases=RELEASES,
    keys=KEYS,
    attach_files=attach_files,
    layers=layers,
    resolvers=RESOLVERS,
    layout=NemoRl,
    rules=(*batch.RULES, *parallel.RULES, *options.RULES),
    check_keys=check_keys,
    needs=needs,
    workload=workload,
    knobs=KNOBS,
    resize=resize,
)
