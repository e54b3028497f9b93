"""Where and how to start a run."""

from __future__ import annotations

from dataclasses import dataclass

from rltui.findings import InputError
from rltui.runs.run import Target


@dataclass(frozen=True)
class RunOptions:
    ray: str | None = None
    """The URL of the cluster's dashboard."""
    slurm: bool = False
    sbatch_options: tuple[str, ...] = ()
    force: bool = False
    retries: int = 0

    def __post_init__(self) -> None:
        if self.ray and self.slurm:
            raise InputError("A job goes to Ray or to Slurm. Give only one of --ray and --slurm.")
        if self.sbatch_options and not self.slurm:
            raise InputError("Options for sbatch need --slurm.")
        if self.retries < 0:
            raise InputError("--retry takes a count of 0 or more.")
        if self.ray:
            dashboard_url(self.ray)

    @property
    def target(self) -> Target:
        return "ray" if self.ray else "slurm" if self.slurm else "process"


def dashboard_url(address: str) -> str:
    """Given any other kind of address, Ray's client would join the cluster to ask for this one."""
    scheme, separator, _ = address.partition("://")
    if separator and scheme not in ("http", "https"):
        raise InputError(f"{address} is not a dashboard's address. Give one like http://HOST:8265.")
    return (address if separator else f"http://{address}").partition("#")[0].rstrip("/")
