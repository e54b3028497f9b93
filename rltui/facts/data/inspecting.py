"""Answers a DataQuestion."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.facts.data.locating import locate
from rltui.facts.data.sampling import Sample, UnreadableError, evenly, sample_file
from rltui.facts.hub import download_tokenizer, may_download
from rltui.facts.models import model_folder
from rltui.hosts.host import HostUnreachableError
from rltui.hosts.local import LocalHost
from rltui.workload.prompts import DataReport

if TYPE_CHECKING:
    from rltui.facts.known import DataQuestion
    from rltui.hosts.host import Host
    from rltui.launchfile.launch import Launch

MOST_PROMPTS = 10_000
MOST_FILES = 16
READING_SHARE = 0.2


def inspect_data(host: Host, launch: Launch, question: DataQuestion, progress: Callable[[float], None]) -> DataReport:
    located = locate(host, launch, question)
    report = DataReport("", question.paths, missing=located.missing, unchecked=located.unchecked)
    files = evenly(located.files, MOST_FILES)
    samples: list[Sample] = []
    for path in files:
        progress(READING_SHARE * len(samples) / len(files))
        try:
            samples.append(sample_file(host, path, question.prompt_column, MOST_PROMPTS // len(files)))
        except UnreadableError as error:
            return replace(report, unreadable=str(error))
        except HostUnreachableError:
            raise
        except (OSError, EOFError) as error:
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

    return _with_lengths(report, prompts, host, launch, question, tokenized) if prompts else report


def _with_lengths(
    report: DataReport,
    prompts: Sequence[object],
    host: Host,
    launch: Launch,
    question: DataQuestion,
    progress: Callable[[float], None],
) -> DataReport:
    from rltui.facts.data.tokenizing import NotTokenizedError, prompt_lengths

    model = question.model or ""
    holder, folder = host, model_folder(model, host, launch.cwd)
    if not (folder and host.stat(f"{folder}/tokenizer.json")) and may_download(model, LocalHost().environment()):
        holder, folder = LocalHost(), download_tokenizer(model)
    if folder is None:
        return replace(report, unchecked="the model's tokenizer was not found")
    try:
        return replace(report, prompt_lengths=tuple(prompt_lengths(holder, folder, prompts, question, progress)))
    except NotTokenizedError as error:
        return replace(report, unchecked=str(error))
