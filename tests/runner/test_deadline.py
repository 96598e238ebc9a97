"""At its deadline a command is ended, with all that it started."""

import time

import pytest

from clai.core.proposal import Approved
from clai.core.risk import Risk
from clai.core.verdict import Verdict
from clai.runner import bash
from clai.runner.run import run
from tests.support.terminal import Terminal

ENDLESS = "sleep 600 & echo $! >pid; echo so far; wait"


def run_for(seconds, cmd, cwd):
    approved = Approved(cmd, Verdict(Risk.NONE), "user")
    return run(approved, bash.find(""), cwd=cwd, echo=False, deadline=time.monotonic() + seconds)


@pytest.mark.parametrize("first", ["", "trap '' TERM; "])
def test_the_group_is_ended_and_the_output_kept(work, state, eventually, first):
    outcome = run_for(0.5, first + ENDLESS, work)
    assert (outcome.exit_code, outcome.stdout) == (124, "so far\n")
    eventually(lambda: state() == "Z")


def test_a_command_that_ends_in_time_keeps_its_status(work):
    assert run_for(600, "exit 3", work).exit_code == 3


def test_a_deadline_holds_on_a_terminal(runner, work):
    with Terminal([*runner, "sleep 600", "--brief"], cwd=work) as terminal:
        assert terminal.finish() == 124
