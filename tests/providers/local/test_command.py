import pytest

from clai.core.errors import ClaiError, Kind
from clai.providers.local.command import bare


@pytest.mark.parametrize(
    ("text", "command"),
    [
        (" ls -l\n", "ls -l"),
        ("$ ls -l", "ls -l"),
        ("`ls -l`", "ls -l"),
        ("```ls -l```", "ls -l"),
        ("Use this:\n\n```bash\n# long form\nls -l\n```\nIt lists files.", "ls -l"),
        ("ls \\\n-l", "ls -l"),
        (r"find . -exec wc {} \;", r"find . -exec wc {} \;"),
        ("echo `date` `id`", "echo `date` `id`"),
    ],
)
def test_the_command_is_freed_from_its_wrapping(text, command):
    assert bare(text) == command


@pytest.mark.parametrize("text", ["", "# nothing", "```bash\nls", "```bash", "cd build\nrm *", "```\ncd a\nls\n```"])
def test_part_of_a_script_is_never_offered(text):
    with pytest.raises(ClaiError) as caught:
        bare(text)
    assert caught.value.kind is Kind.REPLY
