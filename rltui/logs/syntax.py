"""The lines that tracebacks are made of."""

import re

HEADER = "Traceback (most recent call last)"
FRAME = re.compile(
    r'File "(?P<path>[^"]{1,1000})", ?line ?(?P<line>\d{1,9})'
    r"(?:(?P<comma>,)? ?in(?: ?(?P<function>\S+))?)?(?P<code>.*)"
)
RAY_TASK = re.compile(r"ray::(?:[\w-]+:\d+:)?(?P<task>[^\s(]{1,200})\(\) ?\(pid=\d+")
RAY_WRAPPER = re.compile(r"RayTaskError\((?P<exception>\w+)\)")
_SUFFIXES = "Error|Exception|Interrupt|Exit|Timeout|Failure|NotFound|StopIteration|ExceptionGroup"
EXCEPTION_NAME = rf"(?:[A-Za-z_][\w<>]{{0,60}}\.){{0,10}}(?:[A-Z_]\w{{0,60}})?(?:{_SUFFIXES})"
EXCEPTION = re.compile(rf"\s*(?P<exception>{EXCEPTION_NAME})(?:(?P<colon>:)(?: (?P<text>.*))?)?$")
# Any class can be raised, but only straight after a frame is such a name likely to be one.
ANY_EXCEPTION = re.compile(
    r"(?!\w*Warning|Note|Traceback)"
    r"(?P<exception>(?:[\w<>]+\.)*[A-Z]+[a-z]\w*|(?:\w+\.)+\w*(?:error|timeout))"
    r"(?:(?P<colon>:)(?: (?P<text>.*))?)?$"
)
CAUSE = "The above exception was the direct cause"
CONTEXT = "During handling of the above exception"
HYDRA_FAILED = "Error executing job with overrides"
HYDRA_NOTE = "Set the environment variable HYDRA_FULL_ERROR"
FATAL = "Fatal Python error"
TERMINATE = re.compile(r"terminate called after throwing an instance of '(?P<exception>[^']{1,200})'")
OTHER_OUTPUT = re.compile(
    r".{0,40}(?<![\w=])(?:INFO|WARNING|WARN|ERROR|DEBUG|CRITICAL)\b|.{0,200}\b[A-Z]\w*Warning: |.{0,80}\d%\|"
    r"|\[[EWIF] |\[\d{4}-\d\d-\d\d |wandb: |swanlab: |srun: |slurmstepd|\+{1,9} \w|\*\*\* |step:\d|\{'|={5,} Step "
    r"|Job '|Exception (?:ignored|raised|in) |frame #\d|Killed$|Terminated$|Aborted|Segmentation fault"
    rf"|\S+: line \d+: |terminate called|```|\"\"\"$|</\w+>|\[(?:score|ground_truth|prompt|response)\]"
    rf"|{FATAL}|{HYDRA_NOTE}|{HYDRA_FAILED}"
)
"""Matches a line that is surely no part of the message before it."""
