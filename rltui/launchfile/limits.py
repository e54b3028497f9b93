"""The sizes past which a launch file is refused. docs/launch-files.md lists them."""

FILE_BYTES = 1 << 20
"""One script or YAML file. A log may be larger: only the command in it is read."""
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
