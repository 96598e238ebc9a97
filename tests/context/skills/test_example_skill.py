from pathlib import Path

import pytest
import skills_ref

from clai.context.skills.matching import match
from clai.tools import references

EXAMPLE = Path(__file__).parents[3] / "examples" / "skills" / "openai-cli"


def test_the_example_follows_the_published_format():
    assert skills_ref.validate(EXAMPLE) == []


def test_the_example_offers_its_reference():
    assert references.listing(EXAMPLE).paths == ("references/commands.md",)


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("list the OpenAI API models I have access to", ("openai-cli",)),
        ("list my available OpenAI models", ("openai-cli",)),
        ("list the files in this directory", ()),
    ],
)
def test_the_example_activates_only_for_its_subject(words, names):
    skill = skills_ref.read_properties(EXAMPLE)
    assert match(words, {skill.name: skill.description}, 2).names == names
