"""The whole program against the reference cases, where they are present."""

import json

import pytest

from rltui.cli import main


def cases(shared, name):
    return [json.loads(line) for line in (shared / "cases" / f"{name}.jsonl").read_text().splitlines()]


@pytest.fixture
def ask(capsys):
    def ask(*arguments):
        main([*map(str, arguments), "--json"])
        return json.loads(capsys.readouterr().out)

    return ask


def plan_case(ask, case, folder, monkeypatch):
    for name, text in case["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    monkeypatch.chdir(folder)
    trainer = "@".join(filter(None, (case["trainer"], case["version"])))
    return ask("plan", case["entry"], "--gpus", case["gpus"], "--trainer", trainer)


def test_every_batch_case_gets_its_answer(shared, ask, tmp_path, monkeypatch):
    wrong = []
    for case in cases(shared, "batch"):
        report = plan_case(ask, case, tmp_path / case["id"], monkeypatch)
        errors = [
            f for f in report["findings"] if f["severity"] == "error" and f["category"] not in ("gpu-memory", "data")
        ]
        named = any(set(error["keys"]) & set(case["keys"]) for error in errors)
        if not (not errors and case["expect"].items() <= report["batch"].items() if case["valid"] else named):
            wrong.append(case["id"])
    assert wrong == []


@pytest.mark.parametrize(
    ("name", "category", "message", "fix"),
    [
        ("search-r1-batch-size", "sequence-length", "batch size must be positive", "max_prompt_length"),
        ("verl-forkingpickler", "dependency", "cannot import name 'ForkingPickler' from 'torch", "tensordict==0.6.2"),
        ("colossalchat-view", "code", "view size is not compatible", "reshape"),
        ("nemo-rl-argmax", "sequence-length", "argmax()", "max_total_sequence_length"),
        ("x-r1-padding-side", "dependency", "padding_side='right'", "4.48.2"),
    ],
)
def test_tail_answers_each_founding_report(shared, ask, name, category, message, fix):
    cause = ask("tail", shared / f"public/reports/{name}.log")["root_cause"]
    assert (cause["category"], cause["recognized"]) == (category, True)
    assert message in cause["message"]
    assert fix in json.dumps(cause["fixes"])


def test_plan_warns_of_search_r1s_context_overflow(shared, ask):
    report = ask("plan", shared / "public/reports/search-r1-batch-size.sh", "--gpus", "6xA100")
    (warning,) = (finding for finding in report["findings"] if finding["category"] == "sequence-length")
    assert "29,696" in warning["cause"]
    assert warning["fixes"][0]["peak_gib"] > report["memory"]["peak_gib"]


def test_plan_recovers_the_config_from_a_wrapped_log(shared, ask):
    config = ask("plan", shared / "public/reports/verl-forkingpickler.log")["config"]
    assert (config["reward_model.enable"], config["trainer.total_training_steps"]) == (True, 1)


def test_healthy_logs_have_metrics_and_no_alarm(shared, ask):
    logs = sorted((shared / "public/logs").glob("*.log"))
    assert logs
    for log in logs:
        report = ask("tail", log)
        assert report["metrics"]["critic/score/mean"]["count"] > 100
        assert [finding["title"] for finding in report["findings"] if finding["severity"] != "info"] == []
