"""Which earlier turns a request sees, and where its own goes."""

import subprocess
import time

import pytest


@pytest.fixture
def ask(clai, model):
    def ask(*arguments):
        """The requests that the model was shown."""
        model.reply(info="Fine.")
        done = clai.headless(*arguments)
        assert done.returncode == 0, done.stderr
        return list(model.requests[-1].texts[::2])

    return ask


def listed(clai):
    return {entry["name"]: entry for entry in clai.json("conversations")[0]["conversations"]}


def stored(clai):
    return "".join(path.read_text() for path in clai.history_file.parent.rglob("*") if path.is_file())


def test_a_named_conversation_is_masked_and_apart_from_the_shared_history(clai, ask):
    ask("shared")
    assert ask("--resume", "../x", "one") == ["one"]
    assert ask("--resume", "../x", "use canary123")[0] == "one"
    assert ask("again") == ["shared", "again"]
    assert "canary123" not in stored(clai)
    assert "> one" in clai.headless("--resume", "../x", "--show-history").stdout
    assert "2 turns" in clai.headless("conversations").stdout


def test_continue_takes_the_latest_in_this_directory(clai, model, ask):
    ask("--resume", "old", "first")
    ask("--resume", "new", "second")
    assert ask("--continue", "third") == ["second", "third"]
    clai.work /= "elsewhere"
    clai.work.mkdir()
    model.reply(info="Fine.")
    assert "no conversation to continue" in clai.headless("--continue", "fourth").stderr
    assert clai.history()[0]["content"] == "fourth"


def test_a_fork_leaves_the_original_alone(clai, ask):
    ask("--resume", "x", "one")
    assert ask("--resume", "x", "--fork", "two") == ["one", "two"]
    assert clai.headless("--resume", "x", "--fork", "--clear-history").returncode == 2
    assert [(name[:5], entry["turns"]) for name, entry in listed(clai).items()] == [("fork-", 2), ("x", 1)]
    assert clai.headless("--resume", "missing", "--fork", "two").returncode == 2


def test_no_history_stores_nothing_and_reads_only_what_is_named(clai, ask):
    ask("shared")
    ask("--resume", "x", "one")
    assert ask("--no-history", "unrecorded") == ["unrecorded"]
    assert ask("--no-history", "--resume", "x", "unrecorded") == ["one", "unrecorded"]
    assert "unrecorded" not in stored(clai)


def test_clearing_takes_what_is_in_use_and_names_the_rest(clai, ask):
    for name in "xyz":
        ask("--resume", name, "one")
    assert "3 conversations" in clai.headless("--clear-history").stdout
    assert "Conversation x cleared" in clai.headless("--resume", "x", "--clear-history").stdout
    assert clai.headless("conversations", "delete", "x").returncode == 2
    assert clai.json("conversations", "delete", "y") == ({"deleted": 1}, 0)
    assert clai.headless("conversations", "delete", "--all").stdout == "Deleted 1 conversation.\n"


def test_a_damaged_conversation_stops_the_request_before_it_is_sent(clai, model, ask):
    ask("--resume", "x", "one")
    (path,) = clai.history_file.parent.glob("conversations/*")
    path.write_text("{")
    assert clai.json("--resume", "x", "two")[0]["error"]["kind"] == "storage"
    assert (len(model.requests), path.read_text()) == (1, "{")
    assert "damaged" in clai.headless("conversations").stderr


def test_a_task_has_a_conversation_of_its_own(clai, model, ask):
    ask("shared")
    model.say("Done.")
    clai.headless("--task", "tidy up")
    assert "shared" not in model.requests[-1].texts
    assert [name[:5] for name in listed(clai)] == ["task-"]
    assert "tidy up" in ask("--continue", "and then")[0]


def test_a_task_killed_during_a_step_resumes_with_a_warning_and_no_replay(clai, model):
    model.call("bash", {"command": "echo ran >> marks; sleep 2", "why": "Mark it."})
    command = [clai.path, "--yes", "--task", "leave a mark"]
    with subprocess.Popen(command, cwd=clai.work, stdin=subprocess.DEVNULL, start_new_session=True) as running:
        while not (clai.work / "marks").exists():
            assert running.poll() is None
            time.sleep(0.01)
        running.kill()
    assert [entry["unfinished"] for entry in listed(clai).values()] == [True]
    model.say("It was made.")
    assert clai.headless("--yes", "--continue", "--task", "go on").returncode == 0
    assert "may already have taken effect" in "".join(model.requests[-1].texts)
    assert (clai.work / "marks").read_text() == "ran\n"
    assert [entry["unfinished"] for entry in listed(clai).values()] == [False]
