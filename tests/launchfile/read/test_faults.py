import pytest

from tests.launchfile.scripts import PATH, TRAIN, arguments, opened, with_key

MEANT = ["a.b=1", "c.d=x y", "turns=3"]
DAMAGED = [
    ("lost-backslash", "error", 1, "run\n  a.b=1 \\\n  c.d='x y'\n  turns=3\n  2>&1 | tee log"),
    ("lost-backslash", "warning", 3, "run \\\n  a.b=1 \\\n  c.d='x y'\n  turns=3"),
    ("lost-backslash", "error", 2, "run \\\n  a.b=1\n  $MORE \\\n  c.d='x y' turns=3"),
    ("space-after-backslash", "error", 2, "run \\\n  a.b=1 \\ \n  c.d='x y' turns=3"),
    ("space-after-backslash", "error", 1, "run a.b=1 c.d='x y' turns=3 \\ \necho done"),
    ("comment-after-backslash", "error", 1, "run a.b=1 \\ # it's `one`\n  c.d='x y' turns=3"),
    ("comment-in-command", "error", 2, "run a.b=1 \\\n  # e.f=2 \\\n  c.d='x y' turns=3"),
    ("comment-in-command", "error", 1, "run a.b=1 # one \\\n  c.d='x y' turns=3"),
    ("blank-line-in-command", "error", 2, "run a.b=1 \\\n\n  c.d='x y' turns=3"),
    ("crlf", "error", 1, "run a.b=1 \\\r\n  c.d='x y' turns=3\r"),
    ("crlf", "error", 1, "#!/bin/bash\rrun a.b=1 c.d='x y' turns=3"),
    ("smart-quotes", "error", 1, "run a.b=1 c.d=“x y” turns=3"),
    ("smart-quotes", "info", 1, "echo ‘hello’\nrun a.b=1 c.d='x y' turns=3"),
    ("odd-space", "error", 1, "run a.b=1\u00a0c.d='x y' turns=3"),
    ("lost-comment", "info", 1, "关闭日志\nrun a.b=1 c.d='x y' turns=3"),
    ("lost-comment", "error", 2, "set -e\n关闭日志\nrun a.b=1 c.d='x y' turns=3"),
]


@pytest.mark.parametrize(("kind", "severity", "line", "script"), DAMAGED)
def test_reads_what_was_meant_and_offers_a_repair_that_bash_accepts(bash, kind, severity, line, script):
    launch = bash.open(script.replace("run", TRAIN) + "\n")
    [finding] = launch.findings
    assert (finding.id, finding.severity, finding.line) == (f"shell-{kind}", severity, line)
    assert arguments(launch) == MEANT
    assert (list(bash.argv(launch)[3:]) == MEANT) == (severity == "info")
    repaired = launch.with_edits(finding.fixes[0].edits)
    bash.save(repaired)
    assert (repaired.findings, list(bash.argv(repaired)[3:])) == ((), MEANT)


def test_argv_is_what_bash_would_start_despite_the_fault(bash):
    launch = bash.open(f"{TRAIN} a.b=1 \\ \n  c.d=2 e.f=3\n")
    assert launch.argv == bash.argv(launch)
    assert launch.findings[0].cause.endswith("gets 5 words instead of 6.")


def test_several_faults_are_repaired_in_any_order():
    launch = opened(f"{TRAIN} \\ \r\n a.b=1\r\n # no\r\n c.d=“x y” \\\r\n turns=3\r\n")
    assert len(launch.findings) == 5
    for pick in (0, -1):
        mended = launch
        while mended.findings:
            mended = mended.with_edits(mended.findings[pick].fixes[0].edits)
        assert list(mended.argv[3:]) == MEANT


@pytest.mark.parametrize(
    "script",
    [
        "run a.b=1\nstatus=$?",
        "run \\\n  a.b=1\nname=next",
        'python prep.py\nCMD=(run a.b=1)\n"${CMD[@]}"',
        '# “quoted” \\ \necho "it’s ‘fine’\u00a0"\nrun a.b=1',
        "cat <<EOF\nusage: x \\ \n  --flag “y”\nEOF\nrun a.b=1",
        "run a.b=1 \\\n  # c.d=2 \\\n\necho done",
        "export PYTHONPATH=$PYTHONPATH:.\nrun a.b=1 ${MORE:-}",
    ],
)
def test_sound_scripts_raise_no_alarm(script):
    launch = opened(script.replace("run", TRAIN))
    assert (launch.findings, arguments(launch)) == ((), ["a.b=1"])


@pytest.mark.parametrize(
    ("start", "runs_here", "severity"),
    [
        ("", True, "warning"),
        ("set -u", True, "error"),
        ("set -u", False, "warning"),
        ("set -u; . ~/.bashrc", True, "info"),
    ],
)
def test_an_unset_variable_is_an_error_only_where_bash_surely_stops(start, runs_here, severity):
    [finding] = opened(f"{start}\n{TRAIN} a.b=$MODEL", runs_here=runs_here).findings
    assert (finding.title, finding.severity, finding.line, finding.keys) == (
        "$MODEL is never set",
        severity,
        2,
        ("a.b",),
    )


@pytest.mark.parametrize("script", ["M=<your model>\nrun a.b=$M c=1", "run a.b=<your model> c=1"])
def test_a_placeholder_is_an_unknown_to_supply(script):
    launch = opened(script.replace("run", TRAIN))
    assert (launch.findings[0].id, launch.findings[0].severity) == ("shell-placeholder", "error")
    assert arguments(launch.with_variable("your_model", "m")) == ["a.b=m", "c=1"]
    assert opened(with_key(launch, "a.b", "m").files[PATH]).findings == ()


def test_a_misspelt_variable_gets_the_right_name():
    launch = opened(f"WANDB_PROJECT=x\n{TRAIN} a=${{WAND_PROJECT}}")
    assert arguments(launch.with_edits(launch.findings[0].fixes[0].edits)) == ["a=x"]


@pytest.mark.parametrize(
    ("script", "kind", "severity"),
    [
        ("if true; then\nrun", "syntax", "error"),
        ("echo it's\nrun", "syntax", "error"),
        ("run\nfi", "syntax", "warning"),
        ("N=$((8 * 0.5))\nrun", "arithmetic", "warning"),
        ("E=x; [ $E = vllm ] || exit 1\nrun", "exit", "warning"),
        ("run a=${trainer.name}", "bad-substitution", "warning"),
    ],
)
def test_reports_what_stops_bash_and_reads_on(script, kind, severity):
    launch = opened(script.replace("run", TRAIN))
    assert [(finding.id, finding.severity) for finding in launch.findings] == [(f"shell-{kind}", severity)]
    assert launch.argv[:3] == tuple(TRAIN.split())


def test_editing_a_damaged_script_leaves_the_damage_alone():
    text = f"{TRAIN}\r\na.b=“1”\r\nc.d=2\r\n"
    assert opened(text).with_value(3, 4, "5").with_value(4, 4, "6").files[PATH] == text.replace("“1", "“5").replace(
        "=2", "=6"
    )
