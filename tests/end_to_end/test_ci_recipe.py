"""The script in examples/ci, as a CI job would run it: variables only, and no terminal."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.model_server import ModelServer

SCRIPT = Path(__file__).parents[2] / "examples" / "ci" / "triage.sh"


@pytest.fixture
def server():
    with ModelServer() as started:
        yield started


def triage(clai, server):
    (clai.work / "build.log").write_text("sum.py:2: expected 3, got -1\n", encoding="utf-8")
    path = f"{Path(clai.path).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "CLAI_API": server.url, "CLAI_MODEL": "test-model", "CLAI_KEY": "canary123"}
    return subprocess.run(
        [SCRIPT, "build.log"], env=env, capture_output=True, text=True, start_new_session=True, check=False
    )


def test_the_recipe_reports_the_cause_and_changes_nothing(clai, server):
    server.call("read", {"path": "build.log", "why": "See the failure."})
    server.call("bash", {"command": "touch made", "why": "Try a fix."})
    server.say('{"cause": "It subtracts."}')
    server.say(json.dumps({"cause": "It subtracts.", "files": ["sum.py"], "fix": "Add."}))
    done = triage(clai, server)
    assert done.returncode == 0, done.stderr
    assert done.stdout == "## Why the build failed\n\nIt subtracts.\n\n- sum.py\n\nSuggested fix: Add.\n"
    assert "expected 3, got -1" in server.requests[1].tool_results[0]
    assert not (clai.work / "made").exists()


def test_the_recipe_fails_with_the_reason(clai, server):
    server.fail(401, {"error": {"message": "Bad key."}})
    done = triage(clai, server)
    assert (done.returncode, done.stdout) == (125, "")
    assert "No triage: " in done.stderr
    assert "Bad key" in done.stderr
