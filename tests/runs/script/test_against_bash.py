"""Random scripts, with real bash as the oracle. They touch only the test's own folder."""

import os
import random
import shutil
import subprocess
from pathlib import Path

from rltui.agent.safeguards.checkpoint_loss import harmful
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.runs.script.deletions import deletions_of
from rltui.runs.script.possible_commands import rehearse
from rltui.runs.start.retry_record import rehearse_rerun
from rltui.runs.start.sending import SaveFirstError, prepare_shipment
from tests.runs.jobs import VERL_SCRIPT, write

GUARDS = [
    "{}",
    '[ -d "$OUT" ] && {}',
    'test ! -d "$OUT" || {}',
    "tidy() {{ {}; }}; tidy",
    "( {} ) 2>/dev/null",
    "for n in 1 2; do {}; done",
    "if ls runs >/dev/null; then {}; fi",
    "if grep -q 5 runs/*/*.txt; then {}; else :; fi",
    'if [ -z "$(ls -A runs)" ]; then :; else {}; fi',
    'if [ -f "$OUT/none" ]; then :; elif [ -z "$KEEP" ]; then {}; fi',
    'while [ -d "$OUT" ]; do {}; break; done',
    'N=$(ls runs | wc -l); if [ "$N" -gt 0 ]; then {}; fi',
    'case "$MODE" in keep) ;; *) {};; esac',
    'case "$(ls runs)" in b) ;; a*) {};; esac',
    "ls none 2>/dev/null || {{ {}; }}",
    "if ls none 2>/dev/null; then GO_ON=1; else GO_ON=0; fi; if [ $GO_ON = 0 ]; then {}; fi",
]
DELETERS = [
    "rm -rf {}",
    "rm {} -r",
    "command rm -Rf -- {}",
    "env X=1 rm -rf {}",
    "mv {} gone$RANDOM",
    "find {} -delete",
    "find {} -type f -exec rm {{}} \\;",
    "ls -d {} | xargs rm -rf",
    "echo {} | xargs -I@ rm -rf @",
    'for d in {}; do rm -rf "$d"; done',
    'ALL=({}); rm -rf "${{ALL[@]}}"',
    'RM="rm -rf"; $RM {}',
    "eval rm -rf {}",
]
PATHS = ["$OUT", "./$OUT/", "$OUT/*", "runs/?", "$(dirname $OUT)", "${OUT%/*}/a", "$OUT/../a/global_step_*", "runs/b"]
SAVED = ["runs/a/latest_checkpointed_iteration.txt", "runs/a/global_step_5/actor/model.pt"]


def bash(script):
    """`python` prints its arguments, with a config's text in place of its name."""
    python = 'python() { for a in "$@"; do [[ $last = --config ]] && cat "$a" || echo "$a"; last=$a; done >>given; }\n'
    subprocess.run(["bash", "-c", python + script, "train.sh"], capture_output=True, check=False)


def test_whatever_bash_would_delete_of_a_checkpoint_is_foreseen(project):
    choose, wiped = random.Random(12).choice, 0
    for _ in range(50):
        shutil.rmtree("runs", ignore_errors=True)
        tidying = choose(GUARDS).format(choose(DELETERS).format(choose(PATHS)))
        script = f"OUT=runs/a\n{tidying}\n{VERL_SCRIPT.format(save_freq=5, folder='$OUT')}"
        write("train.sh", script)
        plan = Workbench(PlanRequest("train.sh", trainer="verl@0.4.1")).plan
        deletions = [deletion.stored() for deletion in deletions_of(plan.launch, rehearse_rerun(plan))]
        files = [write(name, "5") for name in SAVED]
        foreseen = harmful(deletions, str(project / "runs/a"), "global_step_*", files[0].name)
        bash(script)
        wiped += (is_wiped := not all(file.exists() for file in files))
        assert foreseen or not is_wiped, tidying
    assert wiped > 25


NAMES = [
    "$CFG",
    "$(basename $CFG .yaml)",
    "${CFG%.yaml}",
    "${CFG##*/}",
    "$(dirname $CFG)",
    "${#CFG}",
    "${CFG:5:2}",
    "x",
]
USES = [
    "echo {}",
    "mkdir -p out/{}",
    "echo {} > note",
    "NAME={}",
    "cp $CFG kept",
    "cat $CFG > kept",
    "cat conf/gr*.yaml > kept",
    "cp -r conf kept",
    "[ {} = x ] || EXTRA=--bf16",
    "[ {} = grpo ] && EXTRA=--bf16",
    "[[ {} = *grpo.yaml ]] && EXTRA=--bf16",
]


def traces(script):
    """The files that it leaves."""
    before = set(Path().rglob("*"))
    bash(script)
    made = {path: path.is_file() and path.read_text() for path in set(Path().rglob("*")) - before}
    for path in sorted(made, reverse=True):
        os.rmdir(path) if path.is_dir() else path.unlink()
    return made


def test_an_unsaved_edit_that_is_let_through_does_what_the_saved_one_would():
    choose, passed = random.Random(12).choice, 0
    for _ in range(60):
        uses = "\n".join(choose(USES).format(choose(NAMES)) for _ in range(2))
        script = (
            f"CFG=conf/grpo.yaml; NAME=x\n{uses}\npython -m trl.scripts.grpo --config $CFG --run_name $NAME $EXTRA\n"
        )
        write("train.sh", script)
        write("conf/grpo.yaml", "learning_rate: 1.0e-6\n")
        workbench = Workbench(PlanRequest("train.sh", gpus="1xH100", settings={"learning_rate": "2e-6"}))
        try:
            shipment = prepare_shipment(workbench, rehearse(workbench.launch), "ID", workbench.launch.path)
        except SaveFirstError:
            continue
        copies = [write(path, data.decode()) for path, data in shipment.files.items()]
        unsaved = traces(shipment.script.decode())
        for copy in copies:
            copy.unlink()
        workbench.save()
        assert unsaved == traces(script), uses
        passed += 1
    assert passed > 5
