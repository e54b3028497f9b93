"""Answers a DataQuestion."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from gzip import BadGzipFile
from typing import TYPE_CHECKING

from rltui.facts.data.locating import locate
from rltui.facts.data.sampling import RowSample, UnreadableError, evenly, sample_file
from rltui.facts.failures import UnreadFact, noting
from rltui.facts.hub import AccessDeniedError, download_tokenizer
from rltui.facts.models.lookup import ModelSearch, model_folder
from rltui.hosts.local import LocalHost
from rltui.workload.prompts import DataReport

if TYPE_CHECKING:
    from rltui.facts.known import DataQuestion
    from rltui.launchfile.launch import Launch

MOST_PROMPTS = 10_000
MOST_FILES = 16
READING_SHARE = 0.2


def inspect_data(
    search: ModelSearch,
    launch: Launch,
    question: DataQuestion,
    progress: Callable[[float], None],
    failures: list[UnreadFact],
) -> DataReport:
    """`search` is for the model whose tokenizer counts the prompts. If that breaks, the rows are still reported."""
    host = search.host
    located = locate(host, launch, search.hub, question)
    report = DataReport("", question.paths, missing=located.missing, unchecked=located.unchecked)
    files = evenly(located.files, MOST_FILES)
    samples: list[RowSample] = []
    for path in files:
        progress(READING_SHARE * len(samples) / len(files))
        try:
            samples.append(sample_file(host, path, question.prompt_column, MOST_PROMPTS // len(files)))
        except UnreadableError as error:
            return replace(report, unreadable=str(error))
        except (PermissionError, IsADirectoryError, FileNotFoundError, BadGzipFile, EOFError) as error:
            return replace(report, unreadable=f"{path}: {getattr(error, 'strerror', None) or error}.")
    if not samples:
        return report
    if any(sample.rows is None for sample in samples):
        return replace(report, unchecked="its format or size is not one that rltui reads")
    report = replace(
        report,
        rows=sum(sample.rows or 0 for sample in samples) * len(located.files) // len(files),
        rows_exact=len(files) == len(located.files),
        columns=tuple(dict.fromkeys(name for sample in samples for name in sample.columns or ())) or None,
    )
    prompts = [value for sample in samples for value in sample.values if value is not None]

    def tokenized(done: float) -> None:
        progress(READING_SHARE + (1 - READING_SHARE) * done)

    with noting(f"The tokenizer of {question.model}", failures):
        return _with_lengths(report, prompts, search, question, tokenized) if prompts else report
    return replace(report, unchecked="the tokenizer failed")


def _with_lengths(
    report: DataReport,
    prompts: Sequence[object],
    search: ModelSearch,
    question: DataQuestion,
    progress: Callable[[float], None],
) -> DataReport:
    from rltui.facts.data.tokenizing import NotTokenizedError, prompt_lengths

    model = question.model or ""
    holder, folder = search.host, model_folder(model, search)
    if not (folder and holder.stat(f"{folder}/tokenizer.json")) and search.hub.may_download(model):
        try:
            holder, folder = LocalHost(), download_tokenizer(search.hub, model, search.revision)
        except AccessDeniedError:
            return replace(report, unchecked="the hub refused access to the model's tokenizer")
    if folder is None:
        return replace(report, unchecked="the model's tokenizer was not found")
    try:
        return replace(report, prompt_lengths=tuple(prompt_lengths(holder, folder, prompts, question, progress)))
    except NotTokenizedError as error:
        return replace(report, unchecked=str(error))
