"""Made-up secrets are planted in every way that a job gets one. Then all that rltui prints or stores is searched."""

import os
import random
import shlex
import string
from pathlib import Path
from urllib.parse import unquote_plus

import pytest

from rltui.agent.secrecy.known_secrets import fingerprint_of, forget_secrets
from rltui.agent.secrecy.sealing import machine_salt
from rltui.cli import main
from rltui.hosts.ssh import close_shared_hosts
from rltui.runs.history.listing import find_run
from rltui.runs.relaunch.relaunching import relaunch, reopen
from rltui.runs.start.starting import RunOptions
from rltui.runs.watch.wait import wait_for
from rltui.store.settings import change_settings
from tests.runs.jobs import VERL, VERL_SCRIPT, let_go, log_of, start, write
from tests.servers.basics import eventually

NAMES = ("JUDGE_KEY", "HF_TOKEN_WRITE", "DB_PASS", "OPENAI_API_KEY", "REWARD_SECRET", "ALERT_WEBHOOK_URL")
PIECE = 10
FAILS_QUOTING = """
import os, sys, urllib.parse
values = [os.environ[name] for name in {names}]
values += [urllib.parse.quote_plus(value) for value in values]
print("Traceback (most recent call last):\\n  File \\"/srv/reward.py\\", line 3, in score\\n    go()")
sys.exit("JudgeError: " + {lead!r} + " ".join(values))
"""


class Planted:
    def __init__(self, seed):
        self.random = random.Random(seed)
        names = self.random.sample(NAMES, len(NAMES))
        self.values = {name: self._value(name) for name in names}
        self.inherited, self.unused, self.given, self.exported = names[:2], names[2], names[3], names[4:]

    def _value(self, name):
        alphabet = self.random.choice([string.ascii_letters, "0123456789abcdef", string.ascii_letters + string.digits])
        parts = ["".join(self.random.choices(alphabet, k=self.random.randint(16, 28))) for _ in range(2)]
        if "WEBHOOK" in name:
            return f"https://chat.example.com/in/{parts[0]}"
        return self.random.choice([" ", ";", "/+", "&", "'"]).join(parts) if "PASS" in name else parts[0]

    def found_in(self, text):
        text += unquote_plus(text.replace("\\", ""))
        tails = {name: value.rpartition("/in/")[2] for name, value in self.values.items()}
        return [name for name, tail in tails.items() if tail[:PIECE] in text or tail[-PIECE:] in text]

    def script(self):
        lead = self.random.choice(["", "refused ", "the judge gave no score at all for this batch, having got "])
        write("verl/trainer/main_ppo.py", FAILS_QUOTING.format(names=list(self.values), lead=lead))
        first, second = self.inherited
        return (
            self.random.choice(["", "set -x\n"])
            + "".join(f"export {name}={shlex.quote(self.values[name])}\n" for name in self.exported)
            + f"cat >extra.yaml <<EOF\njudge: ${first}\nEOF\n"
            + VERL_SCRIPT.format(save_freq=5, folder="checkpoints").rstrip()
            + f' +reward.api_key="${first}" +reward.judge="${second}" +reward.also="${self.given}"'
            + f' +reward.own="${self.exported[0]}"\n'
        )


def stored_in_clear(planted, state):
    """The job's log is the job's."""
    found = {}
    for path in Path(state).rglob("*"):
        if path.is_file() and path.name != "log":
            found[str(path)] = planted.found_in(path.read_text(errors="replace"))
    return {path: names for path, names in found.items() if names}


def printed_in_clear(planted, capsys, *commands):
    found = {}
    for command in commands:
        forget_secrets()  # As a new process would start.
        close_shared_hosts()
        assert main(command) in (0, 1)
        text = "".join(capsys.readouterr())
        assert text
        found[" ".join(command)] = planted.found_in(text)
    return {command: names for command, names in found.items() if names}


@pytest.mark.parametrize("seed", range(2))
def test_no_planted_secret_is_printed_or_stored(seed, monkeypatch, capsys):
    planted = Planted(seed)
    write("train.sh", planted.script())
    change_settings(notify_command=f'echo "$RLTUI_NAME $RLTUI_MESSAGE" >told; echo "${planted.unused}"; touch notified')
    launch = [
        "train.sh",
        "--trainer=verl@0.4.1",
        "--gpus=8xH100",
        f"--var={planted.given}={planted.values[planted.given]}",
    ]
    with monkeypatch.context() as shell:
        for name in (*planted.inherited, planted.unused):
            shell.setenv(name, planted.values[name])
        ending = ["--json", "--plain"][seed % 2]
        commands = ["plan", *launch, "--json"], ["plan", *launch, "--set=trainer.nnodes=2"]
        assert printed_in_clear(planted, capsys, *commands, ["run", *launch, "--force", ending]) == {}
    eventually(Path("notified").exists)
    run = find_run("latest")
    assert len(planted.found_in(log_of(run))) == len(NAMES)
    for note in Path(os.environ["XDG_STATE_HOME"]).glob("rltui/notes/*"):
        if seed % 2:
            note.unlink()
    later = [["runs", "--json"], ["runs"], ["stop", run.id, "--json"], ["tail", run.log, "--report"]]
    later += [["tail", run.id, form] for form in ("--plain", "--json", "--report")]
    assert printed_in_clear(planted, capsys, *later) == {}
    assert stored_in_clear(planted, os.environ["XDG_STATE_HOME"]) == {}
    assert planted.found_in(Path("told").read_text()) == []


def test_nor_is_one_from_another_hosts_environment(sshd, capsys):
    planted = Planted(0)
    write("train.sh", planted.script())
    sshd.export(**{name: planted.values[name] for name in (*planted.inherited, planted.unused)})
    (sshd.home / "bin/python").symlink_to(sshd.python)
    options = ["--host=box", f"--workdir={Path.cwd()}", f"--var={planted.given}={planted.values[planted.given]}"]
    command = ["run", "train.sh", "--trainer=verl@0.4.1", "--gpus=8xH100", "--force", "--json", *options]
    assert printed_in_clear(planted, capsys, command) == {}
    sshd.export(**dict.fromkeys((*planted.inherited, planted.unused), ""))
    assert printed_in_clear(planted, capsys, ["runs", "--json"], ["tail", "latest", "--report"]) == {}
    run = find_run("latest")
    assert len(planted.found_in(log_of(run))) == len(NAMES)
    assert reopen(run).launch.variables[planted.given] == planted.values[planted.given]
    for state in (os.environ["XDG_STATE_HOME"], sshd.home / ".local/state"):
        assert stored_in_clear(planted, state) == {}


def test_a_retry_and_a_relaunch_get_the_secret_that_was_given():
    secret = Planted(0).values["JUDGE_KEY"]
    write("verl/trainer/main_ppo.py", VERL)
    write("fate", "0 network\n1 ok\n1 ok")
    script = 'echo "$JUDGE_KEY" >>got\n' + VERL_SCRIPT.format(save_freq=5, folder="checkpoints")
    request = {"trainer": "verl@0.4.1", "gpus": "8xH100", "variables": {"JUDGE_KEY": secret}}
    retried = wait_for(start(script, RunOptions(force=True, retries=1), **request))
    forget_secrets()
    wait_for(relaunch(retried, reopen(retried), force=True))
    assert Path("got").read_text().split() == [secret] * 3


def test_a_secret_that_a_log_names_far_from_its_error_is_masked_there(capsys):
    secret = Planted(0).values["JUDGE_KEY"]
    filler = "loading shard\n" * 10_000
    error = f'Traceback (most recent call last):\n  File "a.py", line 1, in f\nJudgeError: refused {secret}\n'
    write("job.log", f"{filler}+ export JUDGE_KEY={secret}\n{filler}{error}")
    forget_secrets()
    main(["tail", "job.log", "--report"])
    assert "JudgeError: refused ***" in capsys.readouterr().out


def test_a_secret_that_only_the_running_job_knows_is_masked_later(capsys):
    secret = Planted(0).values["JUDGE_KEY"]
    write("key", secret[::-1])
    write("fail.py", FAILS_QUOTING.format(names=["JUDGE_KEY"], lead=""))
    run = start('export JUDGE_KEY="$(rev key)"\npython gated.py\npython fail.py\n')
    recorded = Path(run.folder, "fingerprints.json")
    eventually(lambda: recorded.exists() and fingerprint_of(secret, machine_salt()).digest in recorded.read_text())
    let_go()
    wait_for(run)
    forget_secrets()
    main(["tail", run.log, "--plain"])
    assert "JudgeError: ***" in capsys.readouterr().out
