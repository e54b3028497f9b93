"""The settings that keep a local Ray from contacting anything but loopback."""

from __future__ import annotations

from pathlib import Path


def loopback_environment(home: Path) -> dict[str, str]:
    """Prepares `home`, and returns the variables to give every process that starts or joins that Ray."""
    home.mkdir(parents=True, exist_ok=True)
    # Unless a cluster file names a provider, Ray's dashboard asks the cloud metadata addresses for one.
    (home / "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
    return {
        "HOME": str(home),
        "RAY_USAGE_STATS_ENABLED": "0",
        # Ray posts one report even with statistics off. With no URL to post to, it opens no socket.
        "RAY_USAGE_STATS_REPORT_URL": "disabled",
        # Gives the node the address 127.0.0.1.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "WANDB_MODE": "offline",
        "WANDB_ERROR_REPORTING": "false",
    }
