"""A repository's releases and their files, read with git and without a work tree."""

from __future__ import annotations

import re
import subprocess
from functools import cache
from pathlib import Path

from packaging.version import Version


def git(repository: Path, *arguments: str) -> str | None:
    done = subprocess.run(["git", "-C", repository, *arguments], capture_output=True, text=True, check=False)
    return None if done.returncode else done.stdout


def releases(repository: Path, oldest: str = "0") -> list[str]:
    """Versions with a tag, oldest first."""
    tags = re.findall(r"^v([\d.]+(?:post\d+)?)$", git(repository, "tag") or "", re.MULTILINE)
    return sorted((tag for tag in tags if Version(tag) >= Version(oldest)), key=Version)


@cache
def read(repository: Path, release: str, path: str) -> str | None:
    return git(repository, "show", f"v{release}:{path}")


def paths(repository: Path, release: str, folder: str) -> list[str]:
    return (git(repository, "ls-tree", "-r", "--name-only", f"v{release}", folder) or "").splitlines()


def pinned(requirements: str | None, package: str) -> str:
    match = re.search(rf"\b{package}==([\d.]*\d)", requirements or "")
    if match is None:
        raise SystemExit(f"No version of {package} is pinned where it used to be.")
    return match[1]
