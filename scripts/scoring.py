"""Scores a command on an NL2SH-ALFA task, and measures how often that judgement is wrong."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from scripts import equivalence, nl2sh, sandbox
from scripts.nl2sh import Task

_NETWORK = re.compile(r"(^|[|;&(] *)(curl|wget|ping|dig|nslookup|host|traceroute|whois)\b")
_TRIVIAL = ("true", "ls", "pwd", "echo 0", "echo 1", "find /testbed /system /workspace")


@cache
def _image(file_system: int) -> bytes:
    return sandbox.build(*nl2sh.setup_script(file_system))


@cache
def _run(file_system: int, command: str) -> sandbox.Run:
    return sandbox.run(_image(file_system), command)


def run(task: Task, command: str) -> sandbox.Run:
    return _run(task.file_system, command)


def why_left_out(task: Task) -> str:
    if any(map(_NETWORK.search, task.gold)):
        return "need a network"
    faults = (_fault(run(task, gold)) for gold in task.gold)
    first = next(faults)
    return first if first and all(faults) else ""


def _fault(gold: sandbox.Run) -> str:
    """A gold command that shows nothing can't tell a right answer from `true`."""
    shows = bool(gold.changes or equivalence.output(gold).strip())
    if not gold.finished or "command not found" in gold.stderr or (gold.status and gold.stderr and not shows):
        return "have gold that can't run here"
    return "" if shows else "have gold with no visible effect"


def is_right(task: Task, command: str) -> bool:
    return bool(command) and any(_agrees(task, gold, command) for gold in task.gold)


def _agrees(task: Task, gold: str, command: str) -> bool:
    expected = run(task, gold)
    return not _fault(expected) and equivalence.matches(task.request, gold, expected, run(task, command))


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "0 of 0"


def validate(tasks: Sequence[Task], *, show_misses: bool) -> None:
    pairs = [task for task in tasks if len({*task.gold}) == 2 and not any(_fault(run(task, g)) for g in task.gold)]
    rejected = [(task, task.gold[1]) for task in pairs if not _agrees(task, *task.gold)]
    # A neighbour works on the same files and often the same subject, which makes it a hard wrong answer.
    others = [(task, other.gold[0]) for task, other in pairwise(tasks) if other.file_system == task.file_system]
    trivial = [(task, command) for task in tasks for command in _TRIVIAL if command not in task.gold]
    for label, errors, tried in (
        ("A different second gold command failed against the first", rejected, pairs),
        ("The next task's gold command passed", [case for case in others if is_right(*case)], others),
        ("A trivial command passed", [case for case in trivial if is_right(*case)], trivial),
    ):
        print(f"{label}: {share(len(errors), len(tried))}")
        for task, command in errors if show_misses else ():
            print(f"  {task.request}\n    gold: {task.gold[0]}\n    got:  {command}")
