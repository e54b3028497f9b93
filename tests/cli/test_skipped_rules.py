from rltui.diagnosis.matching.installed import user_rules_folder
from tests.cli.driving import rltui


def test_a_broken_rule_file_is_one_note_and_the_run_is_still_judged(tmp_path):
    user_rules_folder().mkdir(parents=True)
    (user_rules_folder() / "mine.yaml").write_text("version: 1\nrules: [")
    (tmp_path / "job.sh").write_text("no-such-launcher train.py\n")
    for command in (("run", "job.sh"), ("runs",)):
        done = rltui(*command, "--plain", cwd=tmp_path)
        assert (done.stdout + done.stderr).count("mine.yaml were skipped") == 1
        assert "The script can't find no-such-launcher" in done.stdout
    assert rltui("run", "job.sh", "--detach", cwd=tmp_path).stderr.count("mine.yaml were skipped") == 1
