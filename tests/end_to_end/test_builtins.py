"""Lines that are close to a built-in command."""

import pytest


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("setup --help", "clai setup: choose a model"),
        ("undo -h", "clai undo --list"),
        ("skills list --help", "clai skills list [--all]"),
        ("context", "clai context show --verbose"),
    ],
)
def test_asking_a_built_in_for_help_calls_no_model(clai, model, line, shown):
    assert shown in clai.headless(*line.split()).stdout
    assert model.requests == []


@pytest.mark.parametrize("line", ["ls --help", "setup docker --help", "undo git -h"])
def test_help_after_other_words_is_part_of_a_request(clai, model, line):
    model.reply(info="Noted.")
    clai.headless(*line.split())
    assert model.requests[0].texts == [line]


@pytest.mark.parametrize("line", ["context show", "tools list", "models"])
def test_a_built_in_with_no_json_form_says_so_in_json(clai, model, line):
    result, status = clai.json(*line.split())
    assert (status, result["error"]["kind"]) == (2, "usage")
