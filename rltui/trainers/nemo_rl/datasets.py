"""The training data that a NeMo-RL config names, and the text put around each prompt."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from rltui.launchfile.launch import Launch
from rltui.launchfile.yaml.yamlfile import keys_inside
from rltui.trainers.config import Config

_MATH_PROCESSOR = "math_hf_data_processor"


@dataclass(frozen=True)
class DatasetSource:
    path: str
    prompt_column: str
    split: str = "train"
    hub_config: str | None = None


_BUILT_IN = {
    "OpenMathInstruct-2": DatasetSource("nvidia/OpenMathInstruct-2", "problem", "train_1M"),
    "DeepScaler": DatasetSource("agentica-org/DeepScaleR-Preview-Dataset", "problem"),
    "DAPOMath17K": DatasetSource("BytedTsinghua-SIA/DAPO-Math-17k", "prompt"),
    "GSM8K": DatasetSource("openai/gsm8k", "question", hub_config="main"),
    "gsm8k": DatasetSource("openai/gsm8k", "question", hub_config="main"),
}


@dataclass(frozen=True)
class Dataset:
    """One entry of `data.train`, or before 0.6 the `data` section itself."""

    section: str
    options: Mapping[str, object]
    keys: Mapping[str, str]
    """The key that sets each option."""

    def text(self, *names: str) -> str | None:
        return next((value for name in names if isinstance(value := self.options.get(name), str) and value), None)

    @property
    def source(self) -> DatasetSource | None:
        """None for a dataset class whose files and columns aren't known here."""
        split = self.text("split", "train_split")
        if self.text("dataset_name") == "ResponseDataset" and (path := self.text("data_path", "train_data_path")):
            return DatasetSource(path, self.text("input_key") or "input", split or "train", self.text("subset"))
        known = _BUILT_IN.get(self.text("dataset_name") or "")
        if known and split and self.section != "data":
            return DatasetSource(known.path, known.prompt_column, split, known.hub_config)
        return known

    @property
    def path_key(self) -> str:
        names = ("data_path", "train_data_path") if self.text("dataset_name") == "ResponseDataset" else ()
        return next(self.keys[name] for name in (*names, "dataset_name") if name in self.keys)

    @property
    def plain_prompts(self) -> bool:
        """Whether a prompt is the prompt file around one column, as one user message."""
        return self.options.get("processor", _MATH_PROCESSOR) in (_MATH_PROCESSOR, None)


def _section(config: Config, section: str) -> dict[str, str]:
    return {key[len(section) + 1 :]: key for key in keys_inside(config.values, section)}


def datasets(config: Config) -> Sequence[Dataset]:
    shared, single, several = (
        _section(config, "data.default"),
        _section(config, "data.train"),
        config.values.get("data.train"),
    )

    def dataset(section: str, keys: Mapping[str, str], own: Mapping[str, object]) -> Dataset:
        options = {name: config.values[key] for name, key in keys.items()}
        return Dataset(section, {**options, **own}, {**keys, **dict.fromkeys(own, section)})

    if isinstance(several, list):
        return [dataset("data.train", shared, entry) for entry in several if isinstance(entry, dict)]
    if single:
        return [dataset("data.train", shared | single, {})]
    return [dataset("data", _section(config, "data"), {})]


def places_of(launch: Launch, path: str) -> list[str]:
    """A config opened directly doesn't say where it is run from, which is usually a folder above it."""
    places = [launch.resolve(path)]
    folder = posixpath.dirname(launch.path)
    while launch.kind == "yaml" and folder.strip("/"):
        places.append(posixpath.normpath(posixpath.join(folder, path)))
        folder = posixpath.dirname(folder)
    return places


def prompt_files(launch: Launch, config: Config) -> Iterator[list[str]]:
    """For each file, the places where it may be."""
    for dataset in datasets(config):
        for path in filter(None, (dataset.text("prompt_file"), dataset.text("system_prompt_file"))):
            yield places_of(launch, path)


def file_text(launch: Launch, path: str | None) -> str | None:
    return (
        next((launch.files[place] for place in places_of(launch, path) if place in launch.files), None)
        if path
        else None
    )
