"""A data file's row count, its columns, and an even sample of one column, in bounded memory."""

from __future__ import annotations

import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

if TYPE_CHECKING:
    from rltui.hosts.host import Host

MOST_SAMPLED_BYTES = 16 * 2**20
LARGEST_JSON_ARRAY = 64 * 2**20
ROW_GROUPS_READ = 16
BATCH_ROWS = 512
Item = TypeVar("Item")


class UnreadableError(Exception):
    """The trainer would fail on this file too."""


@dataclass(frozen=True)
class RowSample:
    rows: int | None = None
    columns: tuple[str, ...] | None = None
    values: Sequence[object] = ()


def sample_file(host: Host, path: str, column: str | None, most: int) -> RowSample:
    """An empty Sample for a format, or a size, that is not read."""
    start = host.read(path, 0, 4096)
    if start.startswith(b"version https://git-lfs"):
        raise UnreadableError(f"{path} is a Git LFS pointer, not the data. Run `git lfs pull`.")
    if not start:
        raise UnreadableError(f"{path} is empty.")
    if path.endswith((".parquet", ".arrow", ".csv")):
        return _table(host, path, column, most)
    if not path.endswith((".json", ".jsonl", ".jsonl.gz")):
        return RowSample()
    start = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    first_line, newline, _ = start.partition(b"\n")
    if start.startswith(b"["):
        return _json_document(host, path, column, most)
    spans_lines = start.startswith(b"{") and newline and not first_line.rstrip(b", \t\r").endswith(b"}")
    # Arrow's reader, which `datasets` uses, takes objects however they are laid out on lines.
    return RowSample() if spans_lines or b"}\r{" in first_line else _json_lines(host, path, column, most)


def evenly(items: Sequence[Item], most: int) -> Sequence[Item]:
    return items[:: -(-len(items) // most)] if items else items


def _json_lines(host: Host, path: str, column: str | None, most: int) -> RowSample:
    found = host.call("disk.jsonl.sample", path=path, most_lines=most, most_bytes=MOST_SAMPLED_BYTES)
    if found["rows"] is None:
        return RowSample()
    return _of_records([_parsed(line, path) for line in found["lines"].split(b"\n") if line], found["rows"], column)


def _json_document(host: Host, path: str, column: str | None, most: int) -> RowSample:
    data = host.read(path, 0, LARGEST_JSON_ARRAY)
    records = _parsed(data, path) if len(data) < LARGEST_JSON_ARRAY else None
    return _of_records(evenly(records, most), len(records), column) if isinstance(records, list) else RowSample()


def _parsed(data: bytes, path: str) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"{path} is not valid JSON: {getattr(error, 'msg', error)}, in {data[:40]!r}.") from None


def _of_records(records: Sequence[Any], rows: int, column: str | None) -> RowSample:
    objects = [record for record in records if isinstance(record, dict)]
    columns = tuple(dict.fromkeys(name for record in objects for name in record))
    return RowSample(rows, columns or None, [record[column] for record in objects if column in record])


def _table(host: Host, path: str, column: str | None, most: int) -> RowSample:
    import pyarrow

    try:
        with io.BufferedReader(_HostFile(host, path), 2**16) as file:
            if path.endswith(".parquet"):
                return _parquet(file, column, most)
            reader = _csv_reader(file) if path.endswith(".csv") else _arrow_reader(file)
            rows, values = _thinned(reader, column if column in reader.schema.names else None, most)
            return RowSample(rows, tuple(reader.schema.names), values)
    except pyarrow.ArrowException as error:
        if path.endswith(".parquet") and isinstance(error, pyarrow.ArrowInvalid):
            raise UnreadableError(f"{path} is not a whole parquet file. Write or copy it again.") from None
        return RowSample()


def _csv_reader(file: BinaryIO) -> Any:
    from pyarrow import csv

    return csv.open_csv(file, parse_options=csv.ParseOptions(newlines_in_values=True))


def _arrow_reader(file: BinaryIO) -> Any:
    from pyarrow import ipc

    return ipc.open_stream(file)


def _parquet(file: BinaryIO, column: str | None, most: int) -> RowSample:
    from pyarrow import parquet

    table = parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
    rows, columns = table.metadata.num_rows, tuple(table.schema_arrow.names)
    if column not in columns:
        return RowSample(rows, columns)
    groups = range(table.num_row_groups)
    chosen = list(groups if rows <= most else evenly(groups, ROW_GROUPS_READ))
    batches = table.iter_batches(BATCH_ROWS, row_groups=chosen, columns=[column], use_threads=False)
    return RowSample(rows, columns, _thinned(batches, column, most)[1])


def _thinned(batches: Iterable[Any], column: str | None, most: int) -> tuple[int, list[object]]:
    """Every row is counted. Whenever the sample outgrows a bound, every other value is let go."""
    values: list[object] = []
    rows, stride, size = 0, 1, 0.0
    for batch in batches:
        if column is not None and batch.num_rows:
            cells = batch.column(column)
            picked = range(-rows % stride, batch.num_rows, stride)
            values.extend(cells[index].as_py() for index in picked)
            size += cells.nbytes * len(picked) / batch.num_rows
            while len(values) > 1 and (len(values) > most or size > MOST_SAMPLED_BYTES):
                values, stride, size = values[::2], stride * 2, size / 2
        rows += batch.num_rows
    return rows, values


class _HostFile(io.RawIOBase):
    """Lets pyarrow read just the byte ranges that it needs, here or over SSH."""

    def __init__(self, host: Host, path: str) -> None:
        stat = host.stat(path)
        self._host, self._path, self._size, self._position = host, path, stat.size if stat else 0, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._host.read(self._path, self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
