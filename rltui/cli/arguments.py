"""The command line."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from rltui import __version__
from rltui.findings import InputError

_EXAMPLES = {
    "rltui": """rltui demo                      the whole loop; no GPU, no network
  rltui plan train.sh             find the crash before launch
  rltui run train.sh              check, launch and monitor
  rltui tail train.log            name the root cause, and the fix

exit codes: 0 nothing wrong, 1 an error finding, 2 bad usage or unreadable input""",
    "plan": """rltui plan train.sh -- trainer.nnodes=2
  rltui plan grpo.yaml --gpus 8xH100 --json
  rltui plan train.sh --gpus 2xA100-40GB --fit --write
  rltui plan --example verl""",
    "run": """rltui run train.sh --devices 2,3
  rltui run train.sh --host gpu1 --workdir '~/project' --detach --retry 2
  rltui run train.sh --ray http://127.0.0.1:8265
  rltui run train.sh --slurm --sbatch='--time=8:00:00 -p gpu'""",
    "tail": """rltui tail                      the latest run or Ray session
  rltui tail job.out job.err --config train.sh
  rltui tail gpu1:logs/train.log
  kubectl logs -f trainer | rltui tail -
  rltui tail train.log --report > bug.md""",
    "runs": "rltui runs --json",
    "stop": "rltui stop latest\n  rltui stop latest --grace 300",
    "demo": "rltui demo\n  rltui demo --plain",
    "completion": 'eval "$(rltui completion bash)"\n  rltui completion zsh > ~/.zfunc/_rltui',
}
_FILES = {"bash": "_shtab_compgen_files", "zsh": "_files", "tcsh": "f"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[:1].upper()}{message[1:]}. See `{self.prog} --help`.")


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    argv = list(argv)
    split = argv.index("--") if "--" in argv and argv[0] in ("plan", "run") else len(argv)
    arguments = build_parser().parse_args(argv[:split])
    arguments.script_args = tuple(argv[split + 1 :])
    return arguments


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="rltui", **_help("rltui", "Plan, launch and diagnose RL post-training of language models."))
    parser.add_argument("--version", action="version", version=f"rltui {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, usage: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=summary, usage=usage, **_help(name, f"{summary[0].upper()}{summary[1:]}.")
        )

    plan = command("plan", "check and edit a launch script or YAML", "rltui plan [FILE | -] [options] [-- ARGS]")
    _takes_files(
        plan.add_argument("file", nargs="?", metavar="FILE", help="a script, YAML or log; HOST:PATH; - for stdin")
    )
    plan.add_argument("--example", metavar="NAME", help="copy a bundled example into this folder and open it")
    _add_plan_options(plan)

    run = command("run", "check, launch and monitor a job", "rltui run FILE [options] [-- ARGS]")
    _takes_files(run.add_argument("file", metavar="FILE", help="a script; HOST:PATH; - for stdin"))
    _add_plan_options(run)
    _add_run_options(run)

    tail = command("tail", "open a log and find the root cause", "rltui tail [SOURCE ...] [options]")
    sources = "a file, folder, .gz, -, HOST:PATH, run id or Ray job"
    _takes_files(tail.add_argument("sources", nargs="*", metavar="SOURCE", help=sources))
    _takes_files(tail.add_argument("--config", metavar="FILE", help="the launch file that fixes apply to"))
    tail.add_argument("--ray", metavar="URL", help="the Ray cluster that has the job")
    tail.add_argument("--gpus", metavar="SPEC", help="the GPUs that the job ran on, when the log doesn't say")
    tail.add_argument("-f", "--follow", action="store_true", help="with --plain or --json: print a line per event")
    _add_formats(tail).add_argument("--report", action="store_true", help="print Markdown for a bug report, masked")

    _add_formats(command("runs", "list runs"))

    stop = command("stop", "end a run's job")
    stop.add_argument("run", metavar="RUN", help="an id, the start of one, or `latest`")
    stop.add_argument("-y", "--yes", action="store_true", help="don't ask first (it asks only at a terminal)")
    stop.add_argument("--grace", metavar="SECONDS", type=_seconds, help="time for the job to save (default 15)")
    _add_formats(stop)

    demo = command("demo", "go round the whole loop with a simulated trainer")
    demo.add_argument("--plain", action="store_true", help="go round it unattended, in plain text")

    command("completion", "print a shell completion script").add_argument("shell", choices=("bash", "zsh", "tcsh"))
    return parser


class _TrainerNames:
    """Looked up only when help is shown, since finding entry points would slow every command's start."""

    def __str__(self) -> str:
        from rltui.trainers.folders import trainer_names

        return ", ".join(trainer_names())


def _add_plan_options(parser: argparse.ArgumentParser) -> None:
    where = parser.add_argument_group("where it runs").add_argument
    where("--gpus", metavar="SPEC", help="plan for this hardware per node: 8xH100, 4xA100-40GB, 2x24GB")
    where("--devices", metavar="2,3", help="use these GPUs of the machine")
    where("--host", help="use that machine, over ssh")
    where("--workdir", metavar="DIR", help="the folder that the script starts in")
    _takes_files(where("--python", metavar="PATH", help="the trainer's interpreter, when the script doesn't say"))
    tell = parser.add_argument_group("what the file doesn't say").add_argument
    vars(tell("--trainer", metavar="NAME[@VERSION]", help="one of %(trainers)s"))["trainers"] = _TrainerNames()
    _takes_files(tell("--model", metavar="NAME|DIR", help="when the script's path doesn't exist here"))
    tell("--var", metavar="NAME=VALUE", action="append", default=[], type=_pair, help="supply a shell variable")
    tell("--prompt-tokens", metavar="MEAN[:MAX]", help="real prompt lengths, for the memory estimate")
    tell("--response-tokens", metavar="MEAN[:MAX]", help="real response lengths, likewise")
    edit = parser.add_argument_group("changes").add_argument
    edit("--set", metavar="KEY=VALUE", action="append", default=[], type=_pair, help="try a value")
    edit("--shared", action="store_true", help="make --set change a variable or anchor that other settings use too")
    edit("--fit", action="store_true", help="change the least that makes it valid and fit")
    edit("--write", action="store_true", help="save --set and --fit into the file")
    _add_formats(parser)


def _add_run_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("launching")
    target = group.add_mutually_exclusive_group()
    target.add_argument("--ray", metavar="URL", help="submit to a Ray cluster through its Jobs API")
    target.add_argument("--slurm", action="store_true", help="submit with sbatch")
    group.add_argument("--sbatch", metavar="OPTIONS", action="append", default=[], help="as in --sbatch='-p gpu'")
    group.add_argument("--detach", action="store_true", help="start it and return")
    group.add_argument("--force", action="store_true", help="launch despite an error finding")
    group.add_argument(
        "--retry", metavar="N", type=_count, default=0, help="relaunch up to N times after a transient fault"
    )


def _add_formats(parser: argparse.ArgumentParser) -> argparse._MutuallyExclusiveGroup:
    group = parser.add_argument_group("output").add_mutually_exclusive_group()
    group.add_argument("--plain", action="store_true", help="print text; the default when stdout is no terminal")
    group.add_argument("--json", action="store_true", help="print one JSON object")
    return group


def _help(name: str, description: str) -> dict[str, Any]:
    # No abbreviations: a later option could make one that scripts rely on ambiguous.
    return {
        "description": description,
        "epilog": f"examples:\n  {_EXAMPLES[name]}",
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "allow_abbrev": False,
    }


def _takes_files(action: argparse.Action) -> None:
    action.complete = _FILES  # type: ignore[attr-defined]


def _pair(text: str) -> tuple[str, str]:
    # A `$(...)` that is supplied by its own text can hold an equals sign.
    cut = text.index(")=") + 1 if text.startswith("$(") and ")=" in text else text.find("=")
    if cut < 1:
        raise argparse.ArgumentTypeError(f"write {text!r} as NAME=VALUE")
    return text[:cut], text[cut + 1 :]


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds, such as 300")
    return float(text)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a count")
    return int(text)
