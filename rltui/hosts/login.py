"""The bash that gives the agent, and so the job, the environment that the user has after logging in.

The login happens in a shell of its own, which only reports its variables and limits. So whatever the user's start-up
files do (read input, print, exec another shell, never return), they can't take the connection with them.
"""

from __future__ import annotations

NO_PYTHON = "rltui-agent-no-python"
TROUBLE = "rltui-login-"
TROUBLES = {
    "interrupted": "A command in your start-up files on {host} did not return, so rltui ended it and went on.",
    "partial": "An interactive login on {host} gave no answer, so jobs get only what a non-interactive one sets.",
    "failed": "Your login shell on {host} gave no answer, so jobs get only what `ssh {host} env` shows.",
}
PATIENCE_SECONDS = 12
SECOND_CHANCE_SECONDS = 4

# `ask` and `again` are read by the user's shell, which may be csh or fish. A shell that a start-up file execs has lost
# its arguments, so it gets them on its input; and `again` starts it anew, as the interactive one that the user gets.
_SCRIPT = r"""
export RLTUI_TELL='unset RLTUI_TELL RLTUI_ASK RLTUI_AGAIN; printf "\0told\0"; export -p; export -pf; umask -p
  for limit in c l n s u v; do printf "ulimit -S -$limit "; ulimit -S -$limit; done; printf "\0"'
export RLTUI_ASK=" exec $BASH --norc -c 'eval \"\$RLTUI_TELL\"'"
export RLTUI_AGAIN='echo "$RLTUI_ASK" | "$(readlink /proc/$PPID/exe)" -i -c "$RLTUI_ASK"'
rltui_again=" $BASH --norc -c 'eval \"\$RLTUI_AGAIN\"'"

rltui_log_in() {
  local seconds=$1 input=$2 signals="TERM KILL" group word
  shift 2
  {
    read -r -d '' group
    while :; do
      if read -r -d '' -t "$seconds" word; then
        [ "$word" = ended ] && return 1
        [ "$word" = told ] && IFS= read -r -d '' -t "$seconds" rltui_told && return 0
      else
        # An interactive shell ignores SIGTERM, so that ends only the command that it waits for.
        kill -"${signals%% *}" -- -"$group" 2>/dev/null
        rltui_trouble=interrupted seconds=$rltui_second_chance
        [ "$signals" = KILL ] && return 1
        signals=KILL
      fi
    done
  } < <(
    exec 2>/dev/null
    set -m
    (set +m; /bin/sh -c 'printf "%s\0" $PPID'; exec -l "$@" -c "$RLTUI_ASK" < <(printf '%s\n' "$input" "$RLTUI_ASK")) &
    wait $!
    printf '\0ended\0'
  )
}

rltui_usable_python() {
  eval "$rltui_told" 2>/dev/null
  python3 -E -S -c 'import sys; sys.exit(sys.version_info < (3, 8))' </dev/null >/dev/null 2>&1 && command -v python3
}

rltui_shell=${SHELL:-$BASH} rltui_told= rltui_trouble=
if rltui_log_in $rltui_patience "$rltui_again" "$rltui_shell" -i; then
  :
# Many start-up files exec tmux or screen unless they are in one, and that needs a terminal.
elif [ -z "$rltui_trouble" ] && TMUX=none STY=none rltui_log_in $rltui_patience "$rltui_again" "$rltui_shell" -i; then
  rltui_told+=$'\nunset TMUX STY'
elif rltui_log_in $rltui_second_chance "" "$BASH"; then
  rltui_trouble=partial
else
  rltui_trouble=failed
fi
[ -z "$rltui_trouble" ] || echo "$rltui_trouble_mark$rltui_trouble"

# The Python of the user's trainer may be too old for the agent, where the machine's own is not.
rltui_python=$(rltui_usable_python || { rltui_log_in $rltui_second_chance "" "$BASH" && rltui_usable_python; })
rltui_folder=$PWD
unset RLTUI_TELL RLTUI_ASK RLTUI_AGAIN
eval "$rltui_told" 2>/dev/null
PWD=$rltui_folder
command -v "${rltui_python:=python3}" >/dev/null || echo "$rltui_no_python" >&2
exec "$rltui_python" -E -c \
  'import sys; del sys.path[0]; print(sys.argv[1], flush=True); exec(sys.stdin.readline())' "$rltui_listening"
"""


def login_line(listening: str) -> bytes:
    """One line of bash, after which Python prints `listening` and runs the next line of its input."""
    settings = {
        "patience": PATIENCE_SECONDS,
        "second_chance": SECOND_CHANCE_SECONDS,
        "trouble_mark": TROUBLE,
        "no_python": NO_PYTHON,
        "listening": listening,
    }
    script = " ".join(f"rltui_{name}={value}" for name, value in settings.items()) + _SCRIPT
    quoted = script.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n")
    return f": ; eval $'{quoted}'\n".encode()
