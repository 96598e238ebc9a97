import re

import pytest


def marks(done):
    return {subject: mark for mark, subject in re.findall(r"^(\S+) +(\S+(?: \S+)?)  ", done.stdout, re.MULTILINE)}


def test_a_working_setup_passes_and_its_key_stays_hidden(clai, model):
    model.reply(info="ready")
    done = clai.headless("doctor")
    assert done.returncode == 0
    assert {marks(done)[subject] for subject in ("key", "endpoint", "model", "Bash", "history")} == {"ok"}
    assert "canary123" not in done.stdout
    assert "Its mode was" in done.stdout


def test_a_fresh_machine_is_sent_to_setup(clai):
    done = clai.headless("doctor")
    assert (done.returncode, marks(done)["key"], marks(done)["endpoint"]) == (125, "FAIL", "-")
    assert "clai setup" in done.stdout


@pytest.mark.parametrize("content", [b"\xff\xfe", b"deny=rm", b"profile=missing"])
def test_a_broken_config_fails_one_check_and_the_rest_go_on(clai, content):
    clai.configure()
    clai.config.write_bytes(content)
    clai.config.chmod(0o600)
    done = clai.headless("doctor")
    assert (done.returncode, marks(done)["config"], marks(done)["Bash"]) == (125, "FAIL", "ok")
    assert "1 check failed" in done.stderr


def test_an_endpoint_that_is_down_fails_once(clai, dead_address):
    clai.configure(api=f"http://{dead_address}/v1")
    done = clai.headless("doctor")
    assert (done.returncode, marks(done)["endpoint"], marks(done)["model"]) == (125, "FAIL", "-")


def test_a_misspelt_model_gets_a_suggestion(clai, model):
    model.models = ["test-model-2"]
    model.fail(404, {"error": {"message": "No such model"}})
    done = clai.headless("doctor")
    assert done.returncode == 125
    assert "Did you mean test-model-2?" in done.stdout


def test_a_key_command_runs_once(clai, model):
    clai.configure(key="", key_command="echo run >> runs; echo canary456")
    model.reply(info="ready")
    assert "from key_command" in clai.headless("doctor").stdout
    assert (clai.work / "runs").read_text() == "run\n"


def test_a_bad_rule_file_is_only_a_warning(clai, home):
    (rules := home / ".config/clai/rules.d").mkdir(parents=True)
    (rules / "mine.toml").write_text("[")
    done = clai.headless("--local", "doctor")
    assert (done.returncode, marks(done)["rule files"]) == (0, "warn")


def test_a_missing_model_file_fails_when_it_is_in_use(clai):
    clai.configure(provider="local", local_model="/missing/model.gguf")
    done = clai.headless("doctor")
    assert (done.returncode, marks(done)["built-in model"]) == (125, "FAIL")
