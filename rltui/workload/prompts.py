"""What was found in a job's data."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass


@dataclass(frozen=True)
class DataReport:
    key: str
    paths: tuple[str, ...]
    missing: tuple[str, ...] = ()
    unreadable: str | None = None
    """Why the trainer would fail to read it."""
    unchecked: str | None = None
    """Why rltui read no rows, or tokenized none."""
    rows: int | None = None
    rows_exact: bool = True
    columns: tuple[str, ...] | None = None
    prompt_lengths: tuple[int, ...] = ()
    """Sorted token counts of every prompt, or of a sample if there are fewer of these than rows."""

    def count_over(self, limit: int) -> int:
        return len(self.prompt_lengths) - bisect_right(self.prompt_lengths, limit)

    def histogram(self, bins: int) -> list[tuple[int, int]]:
        """Each bin's upper edge, and how many prompts fall in it."""
        if not self.prompt_lengths:
            return []
        width = max(1, -(-self.prompt_lengths[-1] // bins))
        edges = range(width, self.prompt_lengths[-1] + width, width)
        return [(edge, self.count_over(edge - width) - self.count_over(edge)) for edge in edges]
