from tests.support.model_server import ModelServer


def test_with_no_terminal_and_no_config_the_error_names_both_ways_on(clai):
    done = clai.headless("list files")
    assert done.returncode == 125
    assert "--local" in done.stderr
    assert "clai setup" in done.stderr


def test_enter_takes_the_built_in_model(clai):
    terminal = clai.at_terminal("setup")
    terminal.wait_for("built-in model):")
    assert "more accurate" in terminal.text
    terminal.enter()
    assert terminal.finish() == 0
    assert "provider=local\n" in clai.config.read_text()


def test_a_first_request_starts_setup_and_then_goes_on(clai):
    with ModelServer() as server:
        server.reply("echo it-$((1 + 1))")
        terminal = clai.at_terminal("say it")
        for question, answer in [("endpoint", server.url), ("API key", "canary123"), ("Model", "m"), ("appetite", "1")]:
            terminal.wait_for(question)
            terminal.enter(answer)
        assert terminal.finish() == 0
    assert "it-2" in terminal.text
    assert "canary123" not in terminal.text
    assert server.requests[0].headers["authorization"] == "Bearer canary123"
    assert clai.config.stat().st_mode & 0o777 == 0o600


def test_ctrl_c_at_the_hidden_prompt_restores_echo_and_saves_nothing(clai):
    terminal = clai.in_shell('trap : INT; clai setup; echo "status $?"; stty -a | grep -o -- "-\\?echo "')
    terminal.wait_for("endpoint")
    terminal.enter("http://127.0.0.1:9/v1")
    terminal.wait_for("API key")
    terminal.press("ctrl-c")
    terminal.finish()
    assert "status 130\necho" in terminal.text
    assert not clai.config.exists()
