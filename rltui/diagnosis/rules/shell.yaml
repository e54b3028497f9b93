# What a shell says of a script's own line, in bash's, dash's and zsh's forms, and Python of what it was told to start.
# Without `set -e` a script goes on after most of these, so they are warnings until the job fails with nothing better.
# Each needs a script's name in front: `bash: line 1: ...` is what a model's tool calls bring into a healthy log.
version: 1
rules:
  - id: shell-command-missing
    category: dependency
    role: warning
    match:
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+: line \d+: (?P<program>[\w./+-]+): command not found'
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+: (?:line \d+: exec|\d+(?:: exec)?): (?P<program>[\w./+-]+): not found'
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+:\d+: command not found: (?P<program>[\w./+-]+)$'
    title: The script can't find {program}
    cause: >-
      It is not on the job's PATH. Usually the trainer's environment isn't active there: a batch job or a remote one
      doesn't get all that your own shell has set up.
    fixes:
      - {text: 'Activate the environment in the script, or give the full path of {program}'}
      - {text: See where your own shell finds it, command: 'type {program}'}
    sources: &search [https://www.gnu.org/software/bash/manual/html_node/Command-Search-and-Execution.html]
    sample:
      - |
        train.sh: line 7: accelerate: command not found
      - |
        /var/spool/slurmd/job7001/slurm_script: line 12: exec: torchrun: not found
      - |
        train.sh: 7: deepspeed: not found
      - |
        train.zsh:7: command not found: python

  - id: shell-command-broken-off
    category: config
    role: warning
    match:
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+: line \d+: (?P<word>--[\w.-]+|[+~]*[\w.]+(?==))\S*: command not found'
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+: line \d+: (?P<word>--[\w.-]+|[+~]*[\w.]+)=\S*: No such file'
    title: The shell ran {word} as a command of its own
    cause: >-
      The command above it ended early, and so ran without this argument and those after it. A missing backslash does
      that, as does a space after one, or a comment or blank line among the arguments.
    fixes:
      - {text: 'End the line before it with a backslash, and move comments above the command'}
    sources: [https://www.gnu.org/software/bash/manual/html_node/Escape-Character.html]
    sample:
      - |
        train.sh: line 31: optim.lr=1e-6: command not found
      - |
        train.sh: line 31: --save_steps: command not found
      - |
        train.sh: line 31: data.files=/srv/a.parquet: No such file or directory

  - id: shell-windows-line-ends
    category: config
    role: warning
    match:
      - line: '^\S+: line \d+: \$''\S*\\r'': command not found'
    title: The script has Windows line ends
    cause: The shell takes the carriage return for part of each line's last word, and no backslash joins two lines.
    fixes:
      - {text: 'Convert it with dos2unix, or save it with LF line ends'}
    sources: *search
    sample: |
      train.sh: line 2: $'\r': command not found

  - id: shell-path-missing
    category: config
    role: warning
    fallback: true
    match:
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+: line \d+: (?:\w+: )?(?P<path>[^:]+): No such file or directory'
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+: \d+: cd: can''t cd to (?P<path>.+)'
    title: A path in the script isn't there
    cause: >-
      {path} doesn't exist where the job runs, or its folder doesn't. A relative path starts from the job's folder,
      which need not be the script's.
    fixes:
      - {text: 'Correct the path, or make its folder first'}
    sources: &redirections [https://www.gnu.org/software/bash/manual/html_node/Redirections.html]
    sample:
      - |
        train.sh: line 3: cd: /srv/project: No such file or directory
      - |
        train.sh: line 4: .venv/bin/activate: No such file or directory
      - |
        train.sh: 3: cd: can't cd to /srv/project

  - id: shell-permission-denied
    category: config
    role: warning
    match:
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+: (?:line )?\d+: (?:\w+: )?(?P<path>[^:]+): Permission denied'
    title: The script may not use a path
    cause: '{path} is a program that isn''t marked executable, or a file or folder that this user may not use.'
    fixes:
      - {text: 'See who owns it, and its modes', command: 'namei -l {path}'}
    sources: *redirections
    sample: |
      train.sh: line 9: ./start_server.sh: Permission denied

  - id: shell-variable-unset
    category: config
    role: warning
    match:
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+: line \d+: \$?(?P<name>\w+): unbound variable'
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+?:(?: line | )?\d+: (?P<name>\w+): parameter not set'
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+: line \d+: (?P<name>\w+): parameter null or not set'
    title: The script needs {name}, which isn't set
    cause: A script stops there under `set -u`, or where it asks for the value with `:?`.
    fixes:
      - {text: 'Give it a value, or a default in the script'}
    sources: [https://www.gnu.org/software/bash/manual/html_node/The-Set-Builtin.html]
    sample:
      - |
        train.sh: line 5: MODEL_DIR: unbound variable
      - |
        train.sh: 5: MODEL_DIR: parameter not set
      - |
        train.sh: line 5: MODEL_DIR: parameter null or not set

  - id: shell-syntax
    category: config
    role: warning
    match:
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+: line \d+: syntax error'
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+: line \d+: unexpected EOF while looking'
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+: line \d+: .{1,200}: bad substitution'
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+: \d+: Syntax error: '
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+: \d+: Bad substitution'
      - line: '^(?!(?:\S*/)?(?:ba|da|z)?sh:)\S+: \d+: set: Illegal option'
    title: The shell can't read a line of the script
    cause: >-
      A quote or bracket is unbalanced, a config's reference lacks single quotes, or a script for bash was run by sh.
      Editing a script while a shell runs it can also do this.
    fixes:
      - {text: 'Check the line that the message names, and run the script with bash'}
    sources: [https://www.gnu.org/software/bash/manual/html_node/Quoting.html]
    sample:
      - |
        train.sh: line 14: syntax error near unexpected token `fi'
      - |
        train.sh: line 14: name=${data.name}: bad substitution
      - |
        train.sh: 2: set: Illegal option -o pipefail

  - id: module-to-run-missing
    category: dependency
    role: warning
    match:
      - line: '^(?P<python>\S*python[\d.]*): No module named (?P<module>[\w.]+)'
      - line: '^(?P<python>\S*python[\d.]*): Error while finding module specification for ''(?P<module>[\w.]+)'''
    title: Python can't find {module}
    cause: '{python} was told to run it with -m. That is another environment than the trainer''s, or the wrong folder.'
    fixes:
      - {text: 'Activate the trainer''s environment in the script, or start in its checkout'}
    sources: [https://docs.python.org/3/using/cmdline.html#cmdoption-m]
    sample:
      - |
        /usr/bin/python3: No module named training
      - |
        /usr/bin/python3: Error while finding module specification for 'a.main'
