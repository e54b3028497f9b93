"""An unsaved edit reaches the job with no side effect, or the launch stops and asks to save."""

import os

import pytest

from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.runs.script.possible_commands import rehearse
from rltui.runs.start.sending import SaveFirstError, prepare_shipment
from tests.runs.jobs import write

RECIPE = "model_name_or_path: Qwen/Qwen2.5-0.5B-Instruct\nlearning_rate: 1.0e-6\n"
TRAIN = "python grpo.py --config $CFG"
CODE = "from trl import GRPOConfig, GRPOTrainer, TrlParser\nargs = TrlParser(GRPOConfig).parse_args_and_config()\n"


def ship(script, code="", settings=None):
    write("grpo.yaml", RECIPE)
    write("other.yaml", RECIPE)
    write("grpo.py", CODE + code)
    write("train.sh", f"CFG=grpo.yaml\n{script}\n")
    settings = {"learning_rate": "2e-6"} if settings is None else settings
    workbench = Workbench(PlanRequest("train.sh", trainer="trl", gpus="1xH100", settings=settings))
    return prepare_shipment(workbench, rehearse(workbench.launch), "ID", workbench.launch.path)


@pytest.mark.parametrize(
    "script",
    [
        TRAIN,
        f'[ -f "$CFG" ] || exit 1\necho "using $CFG"\ncat $CFG\n{TRAIN} 2>&1 | tee out.log',
        f'cd "$(dirname "$0")"\nusage() {{ grep "^#" "$0"; }}\n[ "$1" = -h ] && usage\n{TRAIN}',
        f'srun bash -c "{TRAIN}"',
        'run() { python grpo.py --config="$1"; }\nrun $CFG',
    ],
)
def test_an_edited_config_goes_in_a_hidden_copy_that_only_the_trainer_opens(project, script):
    shipment = ship(script)
    assert list(shipment.files) == [str(project / ".rltui-ID-grpo.yaml")]
    assert b"2.0e-06" in shipment.files[str(project / ".rltui-ID-grpo.yaml")].replace(b"e-6", b"e-06")
    assert b".rltui-ID-grpo.yaml" in shipment.script


@pytest.mark.parametrize(
    "script",
    [
        f"{TRAIN} --output_dir out/$(basename $CFG .yaml)",
        f"{TRAIN} --output_dir out/${{CFG%.yaml}}",
        f"{TRAIN} --run_name $CFG",
        f"export WANDB_NAME=${{CFG%.*}}\n{TRAIN}",
        f"{TRAIN} > $CFG.log",
        f"{TRAIN} | tee logs/$CFG.log",
        f"mkdir -p out/$CFG\n{TRAIN}",
        f"{TRAIN}\ncp $CFG out/",
        'if [ "$CFG" = grpo.yaml ]; then :; fi\nNAME=grpo\npython grpo.py --config $NAME.yaml',
        f"case $CFG in grpo*) N=2;; *) N=4;; esac\n{TRAIN} --num_generations $N",
    ],
)
def test_a_launch_that_would_notice_the_hidden_copy_asks_to_save(script):
    with pytest.raises(SaveFirstError, match="Save your edits first"):
        ship(script)
    assert sorted(os.listdir()) == ["grpo.py", "grpo.yaml", "other.yaml", "train.sh"]


@pytest.mark.parametrize("code", ["out = Path(sys.argv[2]).stem", "name = os.path.basename(args.config)"])
def test_so_does_python_that_names_things_after_its_config(code):
    with pytest.raises(SaveFirstError, match=r"^grpo\.py would get the name"):
        ship(TRAIN, code)


def test_other_names_in_python_are_no_reason_to_ask():
    assert ship(TRAIN, "a = os.path.basename(model_config.model_name_or_path), Path(__file__).stem").copies


@pytest.mark.parametrize(
    "start",
    [
        'if [ -z "$INNER" ]; then INNER=1 bash "$0" "$@" 2>&1 | tee train.log; exit; fi',
        '[ -n "$INNER" ] || INNER=1 exec "${BASH_SOURCE[0]}"',
        'SELF=$(realpath "$0")\nif [ -z "$TMUX" ]; then tmux new -d "bash $SELF"; exit; fi',
        'if [ -z "$SLURM_JOB_ID" ]; then sbatch "$0"; exit; fi',
        'if [ "$1" != inner ]; then nohup bash train.sh inner & exit; fi',
        'cp "$0" out/',
    ],
)
def test_a_script_that_opens_its_own_file_runs_only_as_saved(start, monkeypatch):
    monkeypatch.delenv("TMUX", raising=False)
    script = f"{start}\n{TRAIN} --num_generations 4"
    assert ship(script, settings={}).opens_itself
    with pytest.raises(SaveFirstError, match=r"Line \d of train\.sh .* opens the script's own file"):
        ship(script, settings={"num_generations": "2"})
