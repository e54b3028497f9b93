import pytest

from rltui.hosts.local import LocalHost
from rltui.trainers.kit.traits import Marker, find_traits
from rltui.trainers.trainer import SourceSearch
from tests.trainers.marked_jobs import planned

OPENRLHF = (
    "python -m openrlhf.cli.train_ppo_ray --actor.model_name_or_path m --reward.remote_url r --data.prompt_dataset d"
)
NEMO_RL = "python examples/run_grpo.py grpo.num_prompts_per_step=32"
COLOSSALCHAT = "colossalai run --nproc_per_node 2 train_ppo.py --num_collect_steps 2"
FLAGS = "parser.add_argument('--num_collect_steps', type=int)"


def found(command, asked=None, folder=None, installed=None):
    plan = planned(command)
    search = SourceSearch(LocalHost(), (str(folder),) if folder else (), installed or {}, asked)
    release = plan.trainer.find_release(plan.launch, search)
    return release.version, release.source, release.outgrown


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


@pytest.mark.parametrize(
    ("command", "asked", "stand_in"),
    [
        (OPENRLHF, "0.11.2", None),
        (OPENRLHF, "0.11.9", "0.11.2"),
        (NEMO_RL, "0.5.3", "0.5.0"),
        (COLOSSALCHAT, "4f9953be3", None),
        (COLOSSALCHAT, "0.9.0", "4f9953be3"),
        (COLOSSALCHAT, "0.3.0", "0.3.7"),
    ],
)
def test_a_release_that_is_asked_for_keeps_its_name_and_says_whose_table_stands_in(command, asked, stand_in):
    assert found(command, asked) == (asked, "--trainer", stand_in)


def test_an_installed_version_is_shown_as_it_is():
    assert found(OPENRLHF, installed={"openrlhf": "0.12.0"}) == ("0.12.0", "installed", "0.11.2")
    assert found(NEMO_RL, installed={"nemo-rl": "0.8.0rc0"}) == ("0.8.0rc0", "installed", "0.7.0")
    assert found(COLOSSALCHAT, installed={"colossalai": "0.4.0"})[1] == "inferred"


@pytest.mark.parametrize(
    ("command", "files", "version"),
    [
        (OPENRLHF, {"openrlhf/cli/train_ppo_ray.py": FLAGS, "version.txt": "0.14.1\n"}, "0.14.1"),
        (OPENRLHF, {"openrlhf/cli/train_ppo_ray.py": FLAGS}, None),
        (
            NEMO_RL,
            {
                "nemo_rl/algorithms/grpo.py": "",
                "nemo_rl/package_info.py": "MAJOR = 0\nMINOR = 9\nPATCH = 0\nPRE_RELEASE = 'rc0'\n",
            },
            "0.9.0rc0",
        ),
    ],
)
def test_a_checkout_shows_the_version_that_it_states_or_none(tmp_path, command, files, version):
    write(tmp_path, files)
    assert found(command, folder=tmp_path) == (version, "checkout", None)


def test_site_packages_show_what_pip_recorded(tmp_path):
    folder = tmp_path / "site-packages"
    write(folder, {"openrlhf/cli/train_ppo_ray.py": FLAGS, "openrlhf-0.11.7.dist-info/METADATA": ""})
    assert found(OPENRLHF, folder=folder) == ("0.11.7", "installed", None)


def test_colossalchat_has_the_version_of_the_clone_around_it(tmp_path):
    chat = "applications/ColossalChat"
    files = {"version.txt": "0.6.1\n", f"{chat}/version.txt": "1.0.0", f"{chat}/coati/trainer/base.py": ""}
    write(tmp_path, files | {f"{chat}/examples/training_scripts/train_ppo.py": FLAGS})
    command = f"cd {tmp_path}/{chat}/examples/training_scripts\n{COLOSSALCHAT}"
    assert found(command) == ("0.6.1", "checkout", None)


def test_the_newest_openrlhf_estimator_draws_no_finding():
    plan = planned(f"{OPENRLHF} --algo.advantage.estimator flash_reinforce --train.colocate_all --vllm.num_engines 8")
    assert plan.findings == {}


@pytest.mark.parametrize(
    "source",
    [
        "assert ok, 'needs train_batch to be set'",
        'assert (\n    ok\n), (\n    "needs `train_batch` "\n    f"to  be set"\n)',
    ],
)
def test_quotes_backticks_and_wrapping_never_decide_a_trait(source):
    markers = {"checked": Marker(("a.py",), "f", "assert ok, 'needs train_batch to be set'")}
    assert find_traits(markers, lambda path: source) == {"checked": "a.py"}
    assert find_traits(markers, lambda path: f"# {' '.join(source.split())}") == {}
