import json
import os
import subprocess
import sys

import pytest

from tests.cli.driving import ids, rltui, rltui_json
from tests.gpu.stand_in import h100s
from tests.planning.launches import MICRO, MODEL, write_script

ELSEWHERE = ("--gpus", "8xH100", "--trainer", "verl@0.4.1")
TOO_BIG = {MICRO: 64, "data.max_response_length": 8192}


def test_json_has_every_field_of_the_contract(tmp_path):
    report, code = rltui_json("plan", write_script(tmp_path, {MICRO: 5}), *ELSEWHERE)
    assert code == 1
    assert (report["schema"], report["trainer"]["name"], report["trainer"]["version"]) == (1, "verl", "0.4.1")
    assert report["argv"][:3] == ["python3", "-m", "verl.trainer.main_ppo"]
    assert (report["config"][MICRO], report["config"]["trainer.logger"]) == (5, ["console"])
    assert (report["unknown"], type(report["assumptions"])) == ([], list)
    split = {"world_size": 8, "data_parallel": 8, "prompts_per_step": 256, "samples_per_step": 2048}
    assert split.items() <= report["batch"].items()
    assert {"updates_per_step", "micro_batch_per_gpu", "grad_accumulation"} <= set(report["batch"])
    memory = "capacity_gib peak_gib low_gib high_gib verdict peak_phase train_allocated_gib kv_cache_tokens host_gib"
    assert set(memory.split()) <= set(report["memory"])
    fullest = max(sum(phase["parts"].values()) for phase in report["memory"]["phases"])
    assert fullest == pytest.approx(report["memory"]["peak_gib"], abs=0.02)
    error = report["findings"][0]
    assert {
        "id",
        "severity",
        "category",
        "title",
        "cause",
        "keys",
        "file",
        "line",
        "message",
        "recognized",
        "fixes",
    } <= set(error)
    assert {"text", "set", "unset", "env", "command", "effect"} <= set(error["fixes"][0])


def test_an_unknown_value_is_null_until_it_is_supplied(tmp_path):
    script = write_script(tmp_path, {MICRO: "$MICRO"})
    report, _ = rltui_json("plan", script, *ELSEWHERE)
    assert (report["unknown"], report["config"][MICRO], report["memory"]["peak_gib"]) == ([MICRO], None, None)
    report, code = rltui_json("plan", script, *ELSEWHERE, "--var", "MICRO=2")
    assert (report["unknown"], report["config"][MICRO], code) == ([], 2, 0)


def test_arguments_after_two_dashes_are_the_scripts_own(tmp_path):
    report, _ = rltui_json("plan", write_script(tmp_path), *ELSEWHERE, "--", f"{MICRO}=2")
    assert report["config"][MICRO] == 2


def test_set_changes_the_file_only_with_write(tmp_path):
    script = write_script(tmp_path)
    before = script.read_text()
    assert "Not saved" in rltui("plan", script, *ELSEWHERE, "--set", f"{MICRO}=2").stdout
    assert script.read_text() == before
    rltui("plan", script, *ELSEWHERE, "--set", f"{MICRO}=2", "--write")
    assert script.read_text() == before.replace(f"{MICRO}=4", f"{MICRO}=2")


def test_fit_and_write_leave_a_file_that_fits(tmp_path):
    script = write_script(tmp_path, TOO_BIG)
    assert rltui_json("plan", script, *ELSEWHERE)[0]["memory"]["verdict"] == "oom"
    assert rltui("plan", script, *ELSEWHERE, "--fit", "--write").returncode == 0
    assert rltui_json("plan", script, *ELSEWHERE)[0]["memory"]["verdict"] == "fits"


def test_a_pasted_command_plans_like_its_file(tmp_path):
    script = write_script(tmp_path)
    pasted = "```bash\r\n$ " + script.read_text().split("\n", 2)[2].replace("\n", "\r\n") + "```\r\n"
    report, code = rltui_json("plan", "-", *ELSEWHERE, stdin=pasted.encode())
    assert (report["config"], code) == (rltui_json("plan", script, *ELSEWHERE)[0]["config"], 0)


def test_nothing_in_a_script_is_run_and_no_secret_or_escape_is_printed(tmp_path):
    secret = "0123456789abcdef0123456789abcdef"
    changes = {
        "+trainer.api_key": secret,
        MODEL: "'Qwen2.5-7B-\x1b]0;title\x07'",
        "trainer.project_name": "$(touch ran)",
    }
    script = write_script(tmp_path, changes, f"export WANDB_API_KEY={secret}\ntouch ran")
    for form in ("--plain", "--json"):
        printed = rltui("plan", script, *ELSEWHERE, form, "--set", "data.train_batch_size=512", cwd=tmp_path).stdout
        assert "Qwen2.5-7B" in printed
        assert not {"\x1b", "\x07"} & set(printed)
        assert secret not in printed
    assert not (tmp_path / "ran").exists()


def test_an_ascii_locale_gets_ascii(tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    printed = rltui("plan", write_script(tmp_path), *ELSEWHERE).stdout
    assert printed.isascii()
    assert "####" in printed


def test_the_machines_own_gpus_and_what_others_hold_are_planned_for(tmp_path, gpus):
    gpus(*h100s(70000, 0, 0, 0))
    script = write_script(tmp_path, {MODEL: "Qwen/Qwen2.5-1.5B", "trainer.n_gpus_per_node": 2})
    crowded, _ = rltui_json("plan", script)
    assert (crowded["memory"]["capacity_gib"], crowded["memory"]["verdict"]) == (79.1, "oom")
    in_use = crowded["findings"][ids(crowded).index("gpus-in-use")]
    assert in_use["fixes"][0]["env"] == {"CUDA_VISIBLE_DEVICES": "1,2", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    assert "but for the 68 GiB that other processes hold" in json.dumps(crowded["findings"])
    chosen, _ = rltui_json("plan", script, "--devices", "2,3")
    assert ([gpu["index"] for gpu in chosen["gpus"]], chosen["memory"]["verdict"]) == ([2, 3], "fits")


def test_a_scripts_own_export_is_said_to_override_the_choice(tmp_path, gpus):
    gpus(*h100s(0, 0, 0, 0))
    for export, overrides in (("0,1", True), ("${CUDA_VISIBLE_DEVICES:-0,1}", False)):
        script = write_script(tmp_path, {"trainer.n_gpus_per_node": 2}, f"export CUDA_VISIBLE_DEVICES={export}")
        report, _ = rltui_json("plan", script, "--devices", "2,3")
        assert ("devices-overridden" in ids(report)) == overrides
        assert [gpu["index"] for gpu in report["gpus"]] == ([0, 1] if overrides else [2, 3])


def test_someone_elses_log_is_not_judged_by_this_machine(tmp_path, gpus):
    gpus(*h100s(0))
    command = write_script(tmp_path).read_text().split("\n", 2)[2].replace("\\\n", "").replace('"$@"', "")
    (tmp_path / "train.log").write_text(f"+ {command}\nstep:1 - actor/pg_loss:0.1\n")
    report, code = rltui_json("plan", tmp_path / "train.log")
    assert (report["config"][MICRO], report["gpus"], code) == (4, [], 0)


@pytest.mark.parametrize("command", ["plan", "run", "tail"])
@pytest.mark.parametrize("content", [None, b"", b"\x7fELF\x02\x01\x01" + bytes(range(256)) * 20])
def test_a_missing_empty_or_binary_file_gets_one_line(tmp_path, command, content):
    if content is not None:
        (tmp_path / "input").write_bytes(content)
    done = rltui(command, "input", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "input" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["plan", "notes.txt"], "no launch command"),
        (["plan", "."], "is a folder"),
        (["plan"], "--example"),
        (["plan", "train.sh", "--gpus", "lots"], "8xH100"),
        (["plan", "train.sh", "--trainer", "vrl"], "verl"),
        (["plan", "train.sh", "--set", MICRO], "NAME=VALUE"),
        (["plan", "train.sh", "--set", f"{MICRO}=big"], "takes a number"),
        (["plan", "train.sh", "--python", "nowhere/python"], "No Python"),
        (["plan", "train.sh", "--workdir", "nowhere"], "no folder"),
        (["plan", "train.sh", "--gpu", "8xH100"], "--help"),
        (["run", "train.sh", "--retry", "-1"], "count"),
        (["stop", "no-such-run"], "no-such-run"),
    ],
)
def test_bad_usage_gets_one_line_with_the_next_step(tmp_path, arguments, said):
    write_script(tmp_path)
    (tmp_path / "notes.txt").write_text("Remember to try a lower learning rate\n")
    done = rltui(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert said in done.stderr


def test_planning_imports_nothing_heavy(tmp_path):
    program = "import json, sys; from rltui.cli import main; main(sys.argv[1:]); print(json.dumps(list(sys.modules)))"
    arguments = ["plan", write_script(tmp_path), *ELSEWHERE, "--json"]
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", program, *arguments]).splitlines()[-1])
    assert not {"textual", "ray", "pyarrow", "huggingface_hub", "omegaconf", "hyperscan", "psutil"} & set(loaded)


def test_a_closed_pipe_is_no_traceback(tmp_path):
    read, write = os.pipe()
    os.close(read)
    command = [sys.executable, "-m", "rltui", "plan", write_script(tmp_path), *ELSEWHERE]
    done = subprocess.run(command, stdout=write, stderr=subprocess.PIPE, check=False)
    os.close(write)
    assert (done.returncode, done.stderr) == (141, b"")


def test_bash_completes_commands_and_options():
    ask = 'COMP_WORDS=({}); COMP_CWORD={}; _shtab_rltui; echo "${{COMPREPLY[@]}}"\n'
    script = rltui("completion", "bash").stdout + ask.format("rltui pl", 1) + ask.format("rltui run --det", 2)
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout == "plan\n--detach\n"
