def test_the_current_model_is_marked_only_on_a_terminal(clai, model):
    model.models = ["other", "test-model"]
    assert clai.headless("models").stdout == "other\ntest-model\n"
    terminal = clai.at_terminal("models")
    assert terminal.finish() == 0
    assert terminal.text == "other\ntest-model  (current)"


def test_the_built_in_models_are_named_as_local_model_takes_them(clai):
    names = clai.headless("--local", "--model", "me/mine", "models").stdout.splitlines()
    assert names[0] == "me/mine"
    assert "HuggingFaceTB/SmolLM2-360M-Instruct" in names


def test_with_nothing_set_up_it_points_to_setup(clai):
    done = clai.headless("models")
    assert (done.returncode, done.stdout) == (125, "")
    assert "clai setup" in done.stderr
