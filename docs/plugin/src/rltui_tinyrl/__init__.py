from rltui.launchfile.launch import Launch
from rltui.launchfile.launchers import invocation
from rltui.trainers.kit.trainer import Bid, KitTrainer


def bid(launch: Launch) -> Bid:
    started = invocation(launch.words)
    return Bid.ENTRY if started and started.target == "tinyrl.train" else Bid.NONE


TINY_RL = KitTrainer("tinyrl", "TinyRL", __name__, bid)
