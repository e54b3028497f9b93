"""verl, its forks and Search-R1."""

from rltui.trainers.verl.trainer import SearchR1, Verl

VERL = Verl()
SEARCH_R1 = SearchR1()
