import re
import subprocess
from collections import Counter

from clai.context.examples import bank
from clai.core.risk import Risk
from clai.safety import judge

EXAMPLES = [entry.example for entry in bank.entries()]


def test_every_example_is_valid_bash():
    script = "\n".join(example.command for example in EXAMPLES)
    assert subprocess.run(["bash", "-n"], input=script, text=True, check=False).returncode == 0


def test_no_example_that_is_filed_as_harmless_changes_anything(work):
    harmless = [example.command for example in EXAMPLES if not example.changes]
    assert [cmd for cmd in harmless if judge.judge(cmd, work).risk in {Risk.REVERSIBLE, Risk.DANGER}] == []


def test_every_example_suits_a_machine_that_has_every_program(monkeypatch):
    bash = subprocess.run(["bash", "-c", "compgen -b -k"], capture_output=True, text=True, check=True).stdout.split()
    lacking = set(bash) - {"echo", "false", "kill", "printf", "pwd", "test", "true"}
    monkeypatch.setattr("shutil.which", lambda name: name not in lacking and re.fullmatch(r"[\w-]+", name))
    assert [example.command for example in EXAMPLES if not bank.suits(example, example.tools)] == []


def test_no_request_has_two_answers():
    counts = Counter((example.request, example.tools) for example in EXAMPLES)
    assert [request for request, count in counts.items() if count > 1] == []
