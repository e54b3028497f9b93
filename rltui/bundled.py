"""Where the top-level `themes/` and `examples/` folders are, in a wheel or a checkout."""

from pathlib import Path
from typing import Literal


def bundled_folder(name: Literal["themes", "examples"]) -> Path:
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
