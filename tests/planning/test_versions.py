"""Every entry of the table is planned in an environment that meets it, and in each that misses by one condition."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from rltui.facts.gpu_models import gpu_named
from rltui.planning.checks.known_bad import known_bad
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.trainers.folders import trainer_folders
from rltui.workload.hardware import Hardware
from tests.planning.launches import write_environment

ENTRIES = list({entry["id"]: entry for folder in trainer_folders() for entry in known_bad(folder)}.values())
CONDITIONS = {"when", "uses", "trainers", "releases", "key", "gpu", "command"}
PLATFORM = ("cuda", "driver", "capability", "python")
RELEASES = {
    "verl": ("0.4.1", "0.1", "0.2", "0.5.0", "0.6.1", "0.8.0", "0.9.0"),
    "openrlhf": ("0.8.5", "0.5.0", "0.9.0", "0.9.10"),
    "trl": ("0.20.0",),
}
VERL = "python3 -m verl.trainer.main_ppo actor_rollout_ref.rollout.name={engine}"
OPENRLHF = "python3 -m openrlhf.cli.train_ppo_ray --pretrain Qwen/Qwen2.5-7B --vllm_num_engines {engines}"
COMMANDS = {
    "verl": VERL,
    "search-r1": VERL,
    "openrlhf": OPENRLHF,
    "trl": "trl grpo --model_name_or_path Qwen/Qwen2.5-7B",
    "x-r1": "python3 src/x_r1/grpo.py --model_name_or_path Qwen/Qwen2.5-7B",
    "nemo-rl": "uv run python examples/run_grpo_math.py",
    "easyr1": "python3 -m verl.trainer.main",
}


@dataclass(frozen=True)
class Setup:
    versions: dict
    trainer: str = "verl"
    release: str | None = "0.4.1"
    engine: str = "vllm"
    gpu: str = "H100"
    before: str = ""
    command: str | None = None

    def findings(self, folder, prepare=lambda site: None, **request):
        packages = {name.replace("-", "_"): text for name, text in self.versions.items() if name not in PLATFORM}
        python = write_environment(folder / "env", **{"torch": "2.5.1", **packages})
        library = folder / "env/lib/python3.11"
        site = library.rename(library.with_name("python" + self.versions.get("python", "3.11"))) / "site-packages"
        (site / "torch").mkdir()
        (site / "torch/version.py").write_text(f"cuda: Optional[str] = {self.versions.get('cuda')!r}\n")
        prepare(site)
        command = self.command or COMMANDS[self.trainer].format(engine=self.engine, engines=int(self.engine == "vllm"))
        (folder / "train.sh").write_text(f"{self.before}\n{command}\n")
        trainer = "@".join(filter(None, (self.trainer, self.release)))
        request = {"python": str(python), "trainer": trainer, "workdir": str(folder), **request}
        bench = Workbench(PlanRequest(str(folder / "train.sh"), **request))
        bench.assume(self.hardware, None)
        return {found.id: found for found in bench.plan.findings if found.category == "dependency"}

    @property
    def hardware(self):
        gpu = gpu_named(self.gpu)
        if "capability" in self.versions:
            gpu = replace(gpu, compute_capability=(*Version(self.versions["capability"]).release, 0)[:2])
        return replace(Hardware.of(gpu, 8, source="NVML"), driver=self.versions.get("driver"))

    def having(self, **versions):
        return replace(self, versions={**self.versions, **versions})


def near(allowed, *, inside):
    """Versions at the range's bounds or just beside them."""
    bounds = [Version(bound) for bound in re.findall(r"\d[\w.]*", allowed)]
    minors = [(*bound.release, 0)[:2] for bound in bounds]
    beside = [f"{major}.{minor + 1}" for major, minor in minors]
    beside += [f"{major}.{minor - 1}" if minor else f"{major - 1}.9" for major, minor in minors]
    written = [str(bound) if len(bound.release) > 1 else f"{bound}.0" for bound in bounds]
    return [text for text in (*written, *beside) if (text in SpecifierSet(allowed)) == inside]


def meeting(entry):
    by_use = {"deepspeed": "openrlhf", "trl": "trl"}.get(entry.get("uses"), "verl")
    trainer = entry.get("trainers", [by_use])[0]
    releases = [name for name in RELEASES.get(trainer, ()) if name in SpecifierSet(entry.get("releases", ""))]
    return Setup(
        {name: near(allowed, inside=True)[0] for name, allowed in entry["when"].items()},
        trainer,
        releases[0] if trainer in RELEASES else None,
        engine="sglang" if entry.get("uses") == "sglang" else "vllm",
        gpu=entry.get("gpu", "H100"),
        before=f"{entry['command']} start" if "command" in entry else "",
    )


def just_missing(entry):
    setup = meeting(entry)
    for name, allowed in entry["when"].items():
        yield setup.having(**{name: near(allowed, inside=False)[0]})
    if entry.get("uses") in ("vllm", "sglang"):
        yield replace(setup, engine="hf")
    elif "uses" in entry:
        yield replace(setup, trainer="nemo-rl", release=None)
    if "trainers" in entry:
        other = "openrlhf" if setup.trainer != "openrlhf" else "verl"
        yield replace(setup, trainer=other, release=RELEASES[other][0])
    if "releases" in entry:
        outside = (name for name in RELEASES[setup.trainer] if name not in SpecifierSet(entry["releases"]))
        yield replace(setup, release=next(outside))
    if "key" in entry:
        yield replace(setup, command="python3 examples/scripts/ppo/ppo.py --output_dir out")
    if "gpu" in entry:
        yield replace(setup, gpu="H200")
    if "command" in entry:
        yield replace(setup, before="")


every_entry = pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["id"])


@every_entry
def test_an_entry_is_well_formed(entry):
    assert set(entry) - CONDITIONS == {"id", "severity", "title", "cause", "fixes", "sources"}
    assert [other["id"] for other in ENTRIES].count(entry["id"]) == 1
    assert entry["severity"] in ("error", "warning")
    assert len(entry["title"]) <= 70
    assert entry["fixes"]
    assert entry["sources"]
    assert all(source.startswith("https://") for source in entry["sources"])


@every_entry
def test_an_entry_fires_and_names_the_versions_found(entry, tmp_path):
    setup = meeting(entry)
    found = setup.findings(tmp_path)[entry["id"]]
    assert found.severity == entry["severity"]
    assert all(version in found.cause for version in setup.versions.values())


@every_entry
def test_an_entry_is_silent_when_one_condition_fails(entry, tmp_path):
    for index, setup in enumerate(just_missing(entry)):
        assert entry["id"] not in setup.findings(tmp_path / str(index)), setup


@pytest.mark.parametrize(("torch", "flagged"), [("2.5.1", False), ("2.6.0+cu124", True)])
def test_torch_kept_forking_pickler_until_2_6(tmp_path, torch, flagged):
    assert ("tensordict-too-old" in Setup({"torch": torch, "tensordict": "0.5.0"}).findings(tmp_path)) == flagged


@pytest.mark.parametrize(
    ("trainer", "release", "versions"),
    [
        ("search-r1", None, {"torch": "2.4.0", "vllm": "0.6.3", "transformers": "4.47.1", "tensordict": "0.5.0"}),
        ("verl", "0.4.1", {"torch": "2.6.0", "vllm": "0.8.5.post1", "transformers": "4.51.3", "tensordict": "0.6.2"}),
        ("openrlhf", "0.8.5", {"torch": "2.7.0", "vllm": "0.9.2", "transformers": "4.53.1", "deepspeed": "0.17.2"}),
        ("x-r1", None, {"torch": "2.5.1", "vllm": "0.7.2", "transformers": "4.48.2", "trl": "0.16.0.dev0"}),
    ],
)
def test_environments_of_a_trainers_own_time_raise_no_alarm(tmp_path, trainer, release, versions):
    platform = {"cuda": "12.4", "driver": "535.104.05", "numpy": "1.26.4", "flash-attn": "2.7.4.post1"}
    assert Setup({**versions, **platform}, trainer, release).findings(tmp_path) == {}


BROKEN = Setup({"torch": "2.6.0", "tensordict": "0.5.0"})


@pytest.mark.parametrize("setup", [BROKEN.having(torch="2.6.0a0+df5bbc0"), replace(BROKEN, before="pip install -e .")])
def test_a_build_between_releases_or_an_install_in_the_script_leaves_a_warning(tmp_path, setup):
    assert setup.findings(tmp_path)["tensordict-too-old"].severity == "warning"


def test_a_version_that_cannot_be_read_matches_nothing(tmp_path):
    assert BROKEN.having(tensordict="0.5.x").findings(tmp_path) == {}


def test_a_guessed_release_is_not_held_against_the_engine(tmp_path):
    assert Setup({"vllm": "0.6.3"}, release=None).findings(tmp_path) == {}


@pytest.mark.parametrize(("wrapper", "flagged"), [("", True), ("uv run ", False)])
def test_uv_does_not_run_the_python_on_the_path(tmp_path, monkeypatch, wrapper, flagged):
    monkeypatch.setenv("PATH", str(write_environment(tmp_path / "env", **BROKEN.versions).parent))
    (tmp_path / "train.sh").write_text(wrapper + VERL.format(engine="vllm"))
    plan = Workbench(PlanRequest(str(tmp_path / "train.sh"), workdir=str(tmp_path))).plan
    assert any(found.id == "tensordict-too-old" for found in plan.findings) == flagged


def write_record(package, name, text):
    return lambda site: Path(next(site.glob(f"{package}-*")), name).write_text(text)


@pytest.mark.parametrize(
    ("requirements", "engine", "flagged"),
    [
        (["torch==2.6.0", "torchaudio==2.5.0"], "vllm", True),
        (["torch==2.6.0"], "hf", False),
        (["torch==2.5.0"], "vllm", False),
        (["torch>=2.6.0"], "vllm", False),
        (['torch==2.6.0; extra == "a"', 'torch==2.5.1; extra == "b"'], "vllm", False),
    ],
)
def test_an_engine_is_checked_against_the_torch_that_it_pins(tmp_path, requirements, engine, flagged):
    metadata = write_record("vllm", "METADATA", "".join(f"Requires-Dist: {each}\n" for each in requirements))
    found = Setup({"vllm": "0.8.5"}, engine=engine).findings(tmp_path, metadata)
    assert list(found) == ["vllm-built-for-another-torch"] * flagged


def test_flash_attn_is_checked_against_the_torch_in_its_wheels_name(tmp_path):
    url = "https://example.com/flash_attn-2.7.4.post1%2Bcu12torch2.4cxx11abiFALSE-cp311-cp311-linux_x86_64.whl"
    origin = write_record("flash_attn", "direct_url.json", json.dumps({"url": url}))
    (found,) = Setup({"flash-attn": "2.7.4.post1"}).findings(tmp_path, origin).values()
    assert found.title == "flash-attn was built for torch 2.4, and 2.5.1 is installed"


def test_an_absent_package_matters_only_beside_the_trainer(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    others = Setup({"ray": "2.40.0", "tensordict": "0.6.2", "flash-attn": "2.7.4"})
    beside = others.having(verl="0.4.1")
    assert beside.findings(tmp_path / "a")["packages-absent"].title == "Not installed: vllm"
    assert others.findings(tmp_path / "b") == {}
    assert beside.having(vllm="0.8.5").findings(tmp_path / "c") == {}
    assert replace(beside, before="export PYTHONPATH=/code/vllm").findings(tmp_path / "d") == {}
    assert Setup({"nemo-rl": "0.4.0", "ray": "2.49.2"}, "nemo-rl", "0.4.0").findings(tmp_path / "e") == {}
