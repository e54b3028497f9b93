"""verl, its forks and Search-R1."""

from rltui.trainers.kit.trainer import KitTrainer
from rltui.trainers.verl.recognition import bid, search_r1_bid

VERL = KitTrainer("verl", "verl", __name__, bid)
SEARCH_R1 = KitTrainer("search-r1", "Search-R1", __name__, search_r1_bid, "SEARCH_R1_DEFINITION")
