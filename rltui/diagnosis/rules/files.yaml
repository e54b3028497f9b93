# Disks, permissions and paths.
version: 1
rules:
  - id: disk-full
    category: disk
    match:
      - {message: 'No space left on device(?![^\n]{0,40}(?:/dev/shm|/torch_|/psm_))|Not enough disk space'}
    title: A disk is full
    cause: >-
      It happened at {frame}. Checkpoints, the Hugging Face cache and Ray's folder in /tmp are what usually fill one.
    fixes:
      - {text: See which disk it is, command: df -h . /tmp /dev/shm ~}
      - {text: 'Keep fewer checkpoints, or save less often with {@save_every}'}
      - &caches {text: 'Move HF_HOME, TMPDIR and the checkpoints'' folder to a larger disk'}
    sources: [https://docs.python.org/3/library/errno.html#errno.ENOSPC]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 63, in main
      OSError: [Errno 28] No space left on device

  - id: disk-quota
    category: disk
    match:
      - {message: Disk quota exceeded}
    title: Your disk quota is used up
    cause: It may limit files as well as bytes. Caches go to the home folder unless told otherwise.
    fixes:
      - *caches
      - {text: See the quota, command: quota -s}
    sources: [https://docs.python.org/3/library/errno.html#errno.EDQUOT]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 60, in main
      OSError: [Errno 122] Disk quota exceeded

  - id: path-not-writable
    category: disk
    fallback: true
    match:
      - {message: '(?:Permission denied|Read-only file system): ''(?P<path>[^'']+)'''}
      - {message: 'PermissionError at (?P<path>\S+) when downloading'}
    title: The job may not use a path
    cause: >-
      {path} belongs to another user, or is mounted read-only. An unset variable can also turn a path into one under /.
    fixes:
      - {text: See who owns it, command: 'namei -l {path}'}
      - {text: Point the output or cache folder at one of your own}
    sources: [https://docs.python.org/3/library/exceptions.html#PermissionError]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 81, in main
      PermissionError: [Errno 13] Permission denied: '/checkpoints'

  - id: file-system-fault
    category: disk
    transient: true
    fallback: true
    match:
      - message: Stale file handle|\[Errno 5\] Input/output error|Transport endpoint is not connected|No locks available
    title: The file system failed
    cause: A network mount dropped or can't lock, or another node replaced the file.
    fixes:
      - {text: Check the mount and relaunch; keep caches on each node's own disk}
    sources: [https://docs.python.org/3/library/errno.html#errno.ESTALE]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 58, in main
      OSError: [Errno 116] Stale file handle

  - id: file-missing
    category: data
    fallback: true
    match:
      - {message: 'No such file or directory: ''(?P<path>[^'']+\.(?:parquet|jsonl?|csv|arrow|txt|png|jpe?g))'''}
    title: A data file isn't there
    cause: >-
      {path} doesn't exist on this node. A relative path starts from the process's folder, which under Ray may not be
      yours.
    fixes:
      - {text: 'Create it first, and give an absolute path that every node can see'}
    sources: [https://docs.python.org/3/library/exceptions.html#FileNotFoundError]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 24, in main
      FileNotFoundError: [Errno 2] No such file or directory: 'data/train.jsonl'

  - id: path-missing
    category: config
    fallback: true
    match:
      - {exception: [FileNotFoundError, NotADirectoryError, IsADirectoryError]}
    title: A path isn't what {frame} expects
    cause: It doesn't exist on this node, or is a file where a folder is wanted, or the reverse.
    fixes:
      - {text: 'Check the path in the message on every node, and make it absolute'}
    sources: [https://docs.python.org/3/library/exceptions.html#FileNotFoundError]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 26, in main
      FileNotFoundError: [Errno 2] No such file or directory: 'configs/zero3.yaml'

  - id: ranks-share-a-folder
    category: disk
    transient: true
    fallback: true
    match:
      - {exception: FileExistsError}
      - {message: 'Directory not empty: '''}
    title: A path that the job creates or removes is in use
    cause: An earlier run left it, or several ranks handle it at once.
    fixes:
      - {text: 'Use a new output folder; in your own code, pass exist_ok=True or let only rank 0 do it'}
    sources: [https://docs.python.org/3/library/exceptions.html#FileExistsError]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 74, in main
      FileExistsError: [Errno 17] File exists: 'out/step_10'

  - id: yaml-malformed
    category: config
    match:
      - exception: [yaml.scanner.ScannerError, yaml.parser.ParserError, yaml.constructor.ConstructorError, yaml.composer.ComposerError]
    title: A YAML file can't be parsed
    cause: The message gives the line. Tabs, uneven indentation and an unquoted colon are the usual faults.
    fixes:
      - {text: Correct that line}
    sources: [https://github.com/yaml/pyyaml/blob/main/lib/yaml/scanner.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 82, in main
      yaml.scanner.ScannerError: mapping values are not allowed here
