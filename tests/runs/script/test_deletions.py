import pytest

from rltui.agent.safeguards.checkpoint_loss import harmful, place_that_may_delete
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.runs.script.deletions import deletions_of
from rltui.runs.start.retry_record import rehearse_rerun
from tests.runs.jobs import VERL_SCRIPT, write

MARKER = "latest_checkpointed_iteration.txt"
TRAIN = VERL_SCRIPT.format(save_freq=5, folder='"$OUT"')


def places_that_wipe(project, script):
    """It is planned before the folder is there, as a first attempt is."""
    write("clean.sh", 'wipe() { rm -rf "$1"; }\nrm -f /tmp/nothing.lock')
    write("train.sh", f"OUT=runs/a\n{script}".replace("TRAIN\n", TRAIN))
    plan = Workbench(PlanRequest("train.sh", trainer="verl@0.4.1")).plan
    deletions = deletions_of(plan.launch, rehearse_rerun(plan))
    for name in (MARKER, "global_step_5/actor/model.pt", "train.log"):
        write(f"runs/a/{name}", "5")
    (project / "link").symlink_to("runs")
    stored = [deletion.stored() for deletion in deletions]
    return [deletions[at].place for at in harmful(stored, str(project / "runs/a"), "global_step_*", MARKER)]


@pytest.mark.parametrize(
    "lines",
    [
        'rm -rf "$OUT"',
        "/bin/rm -fr runs/",
        'rm -r -f -- "${OUT:?}"/*',
        'rm -f "$OUT"/*',
        "rm -rf runs/{a,b}/global_step_*",
        "rm -rf link/a",
        '(cd "$OUT" && rm -rf ./*)',
        'sudo rm --recursive "$OUT"',
        'srun -N1 bash -c "rm -rf $OUT"',
        'mv "$OUT" "$OUT.old.$(date +%s)"',
        'mv -t /tmp "$OUT"',
        'find "$OUT" -mindepth 1 -delete',
        "find . -name '*.pt' -exec rm {} +",
        "find runs -type d -name 'global_step_*' | xargs rm -rf",
        'ls -dt "$OUT"/global_step_* | tail -n +2 | xargs -r rm -rf',
        'rm -rf $(ls -d "$OUT"/*)',
        'ls -d "$OUT"/* | while read -r old; do rm -rf "$old"; done',
        'for old in "$OUT"/global_step_*; do rm -rf "$old"; done',
        'rm -rf "$(python -c "print(1)")"',
        'rm -rf "runs/$(cat name)"',
        'source clean.sh\nwipe "$OUT"',
        'if [ -d "$OUT" ]; then rm -rf "$OUT"; fi',
        '[ ! -e "$OUT" ] || rm -rf "$OUT"',
        'STALE=0\n[ -d "$OUT" ] && STALE=1\nif [ $STALE = 1 ]; then rm -rf "$OUT"; fi',
        'if pgrep -f raylet; then echo up; else rm -rf "$OUT"; fi',
        'case "$(hostname)" in login*) rm -rf "$OUT";; *) echo gpu;; esac',
        'if [ "$SLURM_PROCID" = 0 ]; then rm -rf "$OUT"; fi',
        '[ "${RESUME:-0}" = 1 ] || rm -rf "$OUT"',
        'rsync -a --delete empty/ "$OUT"/',
        "git clean -fdx",
        """python -c "import shutil; shutil.rmtree('$OUT')" """,
        'if pgrep raylet; then :; else while [ 2 ]; do :; done; rm -rf "$OUT"; fi',
    ],
)
def test_a_deletion_of_the_checkpoints_is_seen(project, lines):
    assert places_that_wipe(project, f"{lines}\nTRAIN\n")


@pytest.mark.parametrize(
    "script",
    [
        "rm -rf /tmp/ray/session_* ~/.cache/none runs/b runs/a-old\nTRAIN\n",
        'rm -f "$OUT"/*.log "$OUT"\nTRAIN\n',
        "find . -name '*.pyc' -delete\nfind runs -name 'global_step_*'\nTRAIN\n",
        "find . -name __pycache__ | xargs rm -rf\nTRAIN\n",
        'SCRATCH=$(mktemp -d)\nrm -rf "$SCRATCH" "$SCRATCH/a" "/tmp/ray-$(whoami)" $UNSET\nTRAIN\n',
        'mv old.log "$OUT"\necho rm -rf "$OUT"\n# rm -rf "$OUT"\nTRAIN\n',
        'if [ "$FRESH" = 1 ]; then rm -rf "$OUT"; fi\n[ -n "$1" ] && rm -rf "$OUT"\nTRAIN\n',
        'FRESH=0\nif [ $FRESH = 1 ]; then rm -rf "$OUT"; fi\nTRAIN\n',
        "source clean.sh\ngit clean -n\nTRAIN\n",
        'set -e\nTRAIN\nmv "$OUT" /archive\n',
    ],
)
def test_other_tidying_is_let_be(project, script):
    assert places_that_wipe(project, script) == []


def test_the_place_is_named_in_the_file_that_holds_it(project):
    assert places_that_wipe(project, 'source clean.sh\nwipe "$OUT"\nTRAIN\n') == ['line 1 of clean.sh (`rm -rf "$1"`)']


@pytest.mark.parametrize(("left", "place"), [("out/last.safetensors", "line 1"), ("out/notes.txt", "None")])
def test_a_job_of_no_known_trainer_keeps_what_looks_like_weights(left, place):
    write("train.sh", "rm -rf out\npython mine.py\n")
    plan = Workbench(PlanRequest("train.sh")).plan
    write(left, "saved")
    deletions = [deletion.stored() for deletion in deletions_of(plan.launch, rehearse_rerun(plan))]
    assert str(place_that_may_delete(deletions, since=1)).startswith(place)


def test_what_is_cleared_between_two_trainings_counts():
    write("train.sh", f"OUT=first\n{TRAIN}rm -rf second\nOUT=second\n{TRAIN}rm -rf first\n")
    plan = Workbench(PlanRequest("train.sh", trainer="verl@0.4.1")).plan
    (deletion,) = deletions_of(plan.launch, rehearse_rerun(plan))
    assert (deletion.pattern.endswith("/second"), deletion.for_later_training) == (True, True)
