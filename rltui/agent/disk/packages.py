"""What is installed for a Python interpreter, read from its folders. The interpreter is never started."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

_CONDA_HOMES = ("miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba", ".conda")
_METADATA = re.compile(r"(.+?)-(\d[^-]*)(?:-py[\d.]+)?\.(?:dist|egg)-info")
_COMPILED_AGAINST_TORCH = ("vllm", "sglang", "flash-attn")
_SMALL_FILE = 65536


def installed(python: str, cwd: str, environment: dict[str, str]) -> dict[str, Any] | None:
    """`python` is a path, a name on PATH or `conda:NAME`. None when it, or its packages, can't be found."""
    executable = _executable(python, cwd, environment)
    sites = list(_site_folders(executable, environment)) if executable else []
    if not sites:
        return None
    versions: dict[str, str] = {}
    records: dict[str, Path] = {}
    folders: list[str] = []
    for site in sites:
        for name in sorted(os.listdir(site)):
            match = _METADATA.fullmatch(name)
            if match:
                package = re.sub(r"[-_.]+", "-", match[1]).lower()
                versions.setdefault(package, match[2])
                records.setdefault(package, site / name)
            folders.extend(_editable_folders(site / name))
        folders.append(str(site))
    built_for = {name: _torch_built_for(records[name]) for name in _COMPILED_AGAINST_TORCH if name in records}
    return {
        "path": str(executable),
        "versions": versions,
        "folders": list(dict.fromkeys(folders)),
        "torch_cuda": _torch_cuda(records["torch"].parent) if "torch" in records else None,
        "built_for_torch": {name: release for name, release in built_for.items() if release},
    }


def _torch_cuda(site: Path) -> str | None:
    match = re.search(r"""^cuda\b[^=\n]*= *['"](\d+\.\d+)""", _small_text(site / "torch/version.py"), re.MULTILINE)
    return match[1] if match else None


def _torch_built_for(record: Path) -> str | None:
    """Major and minor, from the name of the wheel that was installed, or else from its one exact requirement."""
    wheel = f"{record.name} {_small_text(record / 'direct_url.json')}"
    releases = set(re.findall(r"cu\d+torch(\d+\.\d+)", wheel)) or set(
        re.findall(r"^Requires-Dist: torch ?\(?==(\d+\.\d+)", _small_text(record / "METADATA"), re.MULTILINE)
    )
    return releases.pop() if len(releases) == 1 else None


def _executable(python: str, cwd: str, environment: dict[str, str]) -> Path | None:
    if python.startswith("conda:"):
        candidates = [prefix / "bin/python" for prefix in _conda_prefixes(python[len("conda:") :], environment)]
    elif "/" in python:
        given = Path(cwd, os.path.expanduser(python))
        candidates = [given / "bin/python", given]
    else:
        found = shutil.which(python, path=environment.get("PATH"))
        candidates = [Path(found)] if found else []
    return next((path for path in candidates if os.path.isfile(path)), None)


def _conda_prefixes(name: str, environment: dict[str, str]) -> Iterator[Path]:
    home = Path(environment.get("HOME", "/"))
    listed = _small_text(home / ".conda/environments.txt").splitlines()
    yield from (Path(line) for line in listed if os.path.basename(line) == name)
    roots = [home / folder for folder in _CONDA_HOMES] + [Path("/opt/conda")]
    if "CONDA_EXE" in environment:
        roots.insert(0, Path(environment["CONDA_EXE"]).parent.parent)
    yield from (root if name == "base" else root / "envs" / name for root in roots)


def _site_folders(executable: Path, environment: dict[str, str]) -> Iterator[Path]:
    """In the order of sys.path."""
    prefix = executable.parent.parent
    venv = _small_text(prefix / "pyvenv.cfg")
    real = executable.resolve()
    if venv:
        yield from _sites_under(prefix, "python3*")
        base = re.search(r"^home\s*=\s*(.+)", venv, re.MULTILINE)
        if not base or not re.search(r"include-system-site-packages\s*=\s*true", venv, re.IGNORECASE):
            return
        prefix = Path(base[1]).parent
    else:
        prefix = real.parent.parent
    release = real.name if re.fullmatch(r"python3\.\d+", real.name) else "python3*"
    own = _sites_under(prefix, release)
    if prefix == Path("/usr"):
        own = _sites_under(Path("/usr/local"), release) + own + _sites_under(prefix, "python3")
    if own and "PYTHONNOUSERSITE" not in environment:
        yield from _sites_under(Path(environment.get("HOME", "/"), ".local"), own[0].parent.name)
    yield from own


def _sites_under(prefix: Path, release: str) -> list[Path]:
    found = (site for site in sorted(prefix.glob(f"lib*/{release}/*-packages")) if os.access(site, os.R_OK))
    # conda links lib/python3.1 to lib/python3.10, and venv links lib64 to lib.
    return list(dict.fromkeys(site.resolve() for site in found if site.is_dir()))


def _editable_folders(entry: Path) -> Iterator[str]:
    if entry.suffix in (".pth", ".egg-link"):
        yield from (line for line in _small_text(entry).splitlines() if line.startswith("/") and os.path.isdir(line))
    elif entry.suffix == ".dist-info":
        with suppress(ValueError, KeyError, TypeError):
            origin = json.loads(_small_text(entry / "direct_url.json"))
            if origin["dir_info"]["editable"]:
                yield unquote(urlparse(origin["url"]).path)


def _small_text(path: Path) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read(_SMALL_FILE)
    except OSError:
        return ""
