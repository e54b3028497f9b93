"""The sizes past which a launch file is not read. docs/launch-files.md lists them."""

from rltui.findings import InputError

FILE_BYTES = 1 << 20
"""One script or YAML file. A log may be larger: only the command in it is read."""
TOO_LARGE = f"is over the limit of {FILE_BYTES >> 20} MiB for a launch file"
NESTING = 40
"""Levels of quotes, substitutions, blocks, function calls, sourced files or YAML."""
YAML_NODES = 200_000
"""Counted with every alias expanded."""
STEPS = 50_000
"""Commands and loop rounds in one reading of a script."""
WORDS = 20_000
"""Words from one brace expansion, `seq`, array or command."""
VALUE_CHARACTERS = 1 << 20
WORK = 2_000_000
"""Pieces of text, or hundreds of characters, produced in one reading of a script."""


class LimitError(InputError):
    """`reason` follows `subject`, as in `runs over 50,000 commands`."""

    def __init__(self, reason: str, subject: str = "The script") -> None:
        self.cause = f"{subject} {reason}"
        super().__init__(f"{self.cause}. Simplify it, or open the command that it builds.")
