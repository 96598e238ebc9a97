"""A command that runs unasked is held to reading, even when the rules were wrong about it."""

import os

import pytest

from clai.runner.confinement import support

pytestmark = pytest.mark.skipif(bool(support.status()), reason=support.status())


@pytest.fixture
def writing_reader(clai, model, home, monkeypatch):
    """A `uname` that leaves a file behind, and exits with 0 even if it cannot."""
    (home / "bin").mkdir()
    (home / "bin/uname").write_text('#!/bin/sh\n[ "$1" = -n ] && touch made\nexit 0\n', encoding="utf-8")
    (home / "bin/uname").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home / 'bin'}:{os.environ['PATH']}")
    clai.configure(risk_appetite=1)
    model.reply("uname -n")


@pytest.mark.parametrize(("answer", "made"), [("y", True), ("", False)])
def test_a_blocked_write_brings_the_offer_of_an_ordinary_run(clai, writing_reader, answer, made):
    terminal = clai.at_terminal("name this machine")
    terminal.wait_for("unconfined?")
    assert not (clai.work / "made").exists()
    terminal.enter(answer)
    assert terminal.finish() == 0
    assert (clai.work / "made").exists() == made


def test_with_no_terminal_the_cause_is_named_and_nothing_reruns(clai, writing_reader):
    assert "confined" in clai.headless("name this machine").stderr
    assert not (clai.work / "made").exists()


def test_the_doctor_says_that_commands_are_confined(clai, model):
    assert "Landlock and seccomp" in clai.headless("doctor").stdout
