"""What rltui expects of a launch."""

from __future__ import annotations

from dataclasses import dataclass

from rltui.findings import Finding, Fix
from rltui.launchfile.launch import Launch
from rltui.trainers.config import Config
from rltui.trainers.trainer import KeyHelp, Release, Trainer
from rltui.workload.batch import BatchSplit
from rltui.workload.estimate import MemoryEstimate
from rltui.workload.hardware import Hardware
from rltui.workload.model import ModelShape
from rltui.workload.needs import Needs
from rltui.workload.prompts import DataReport


@dataclass(frozen=True)
class Plan:
    launch: Launch
    trainer: Trainer | None
    """None for a command of no known trainer, which can still be run and tailed."""
    release: Release | None
    config: Config
    key_help: tuple[KeyHelp, ...]
    needs: Needs
    hardware: Hardware
    model: ModelShape | None
    data: tuple[DataReport, ...]
    batch: BatchSplit
    memory: MemoryEstimate
    findings: tuple[Finding, ...]
    """Worst first."""
    assumptions: tuple[str, ...]
    advised: bool = False
    """Whether `advice` has added the fixes that take a search."""


@dataclass(frozen=True)
class FitOption:
    fix: Fix
    cost: str


@dataclass(frozen=True)
class Fit:
    summary: str
    """One sentence: that it fits already, what is offered, or how many GPUs it would take."""
    options: tuple[FitOption, ...] = ()
    """Each is valid and fits. Best first."""
    needed: bool = True
    """False when the launch is valid and fits as it is; the options then use the spare room."""
    gpus_needed: int | None = None
