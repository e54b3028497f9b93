"""TRL and X-R1."""

from rltui.trainers.trl.trainer import XR1, Trl

TRL = Trl()
X_R1 = XR1()
