"""prime-rl, as the kit needs to know it."""

from rltui.trainers.kit.definition import Definition
from rltui.trainers.prime_rl.checks import RULES
from rltui.trainers.prime_rl.key_checks import check_keys
from rltui.trainers.prime_rl.keys import KEYS
from rltui.trainers.prime_rl.knobs import KNOBS, resize
from rltui.trainers.prime_rl.layers import attach_files, layers
from rltui.trainers.prime_rl.layout import PrimeRl
from rltui.trainers.prime_rl.needs import needs
from rltui.trainers.prime_rl.releases import RELEASES
from rltui.trainers.prime_rl.workload import workload

DEFINITION = Definition(
    releases=RELEASES,
    keys=KEYS,
    attach_files=attach_files,
    layers=layers,
    layout=PrimeRl,
    rules=RULES,
    check_keys=check_keys,
    needs=needs,
    workload=workload,
    knobs=KNOBS,
    resize=resize,
)
