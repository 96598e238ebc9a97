import os

import pytest

from clai.core.tools import ToolResult
from clai.tools import references


@pytest.fixture
def skill(tmp_path):
    write(tmp_path, "outside.md", content=b"private")
    write(tmp_path / "demo", "SKILL.md", "references/guide.md")
    write(tmp_path / "demo", "scripts/notes.md", ".secret.md", content=b"private")
    return tmp_path / "demo"


def write(folder, *paths, content=b"words"):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def reader(skill, max_bytes=16384):
    tool = references.tool({"demo": references.listing(skill)}, max_bytes, quiet=False)
    return lambda path="references/guide.md": tool.call({"skill": "demo", "path": path})


def test_only_documentation_is_listed(skill):
    write(skill, "NOTES.TXT", "a.rst", "references/x/b.adoc", "references/run.sh", "references/.git/c.md")
    found = references.listing(skill)
    assert found.paths == ("NOTES.TXT", "a.rst", "references/guide.md", "references/x/b.adoc")
    assert not found.warnings


@pytest.mark.parametrize(
    "path",
    ["../outside.md", "references/../SKILL.md", "scripts/notes.md", ".secret.md", "C:\\a.md", "\\\\a\\b.md", None, []],
)
def test_an_unlisted_path_is_refused(skill, path):
    assert reader(skill)(path).is_error


def test_an_absolute_path_or_a_later_file_is_refused(skill):
    read = reader(skill)
    write(skill, "later.md")
    assert read("later.md").is_error
    assert read(str(skill / "references/guide.md")).is_error


@pytest.mark.parametrize("target", ["../outside.md", "scripts/notes.md", ".secret.md", "missing.md", "link.md"])
def test_a_link_to_anything_but_documentation_is_left_out_with_a_warning(skill, target):
    (skill / "link.md").symlink_to(target)
    found = references.listing(skill)
    assert found.paths == ("references/guide.md",)
    assert "link.md" in found.warnings[0]


def test_links_within_the_skill_work_and_cycles_end(skill):
    (skill / "link.md").symlink_to("references/guide.md")
    (skill / "references/again").symlink_to(".")
    (skill / "references/out").symlink_to("../..")
    found = references.listing(skill)
    assert found.paths == ("link.md", "references/guide.md")
    assert "outside" in found.warnings[0]
    assert reader(skill)("link.md") == ToolResult("words")


@pytest.mark.parametrize("replace", [lambda path: path.symlink_to("../../outside.md"), lambda path: os.mkfifo(path)])
def test_a_document_replaced_after_activation_is_checked_again(skill, replace):
    read = reader(skill)
    (skill / "references/guide.md").unlink()
    replace(skill / "references/guide.md")
    assert read().is_error


def test_the_folder_is_pinned_for_the_request(skill, tmp_path):
    write(tmp_path / "other", "references/guide.md", content=b"other")
    link = tmp_path / "link"
    link.symlink_to(skill)
    read = reader(link)
    link.unlink()
    link.symlink_to(tmp_path / "other")
    assert read().text == "words"


def test_a_request_has_eight_calls_and_reads_a_document_once(skill):
    read = reader(skill)
    first = read()
    write(skill, "references/guide.md", content=b"changed")
    assert [read() for _ in range(7)] == [first] * 7
    assert read().is_error
    assert reader(skill)().text == "changed"


@pytest.mark.parametrize(
    ("content", "limit", "expected"),
    [
        (b"\xef\xbb\xbfa\r\nb", 100, "a\nb"),
        (b"12345", 5, "12345"),
        (b"123456", 5, "limit of 5 bytes"),
        (b"a" * 16385, 10**6, "limit of 16,384 bytes"),
        (b"\x01" * 16000, 16384, "limit of 32,768 bytes"),
        (b"\xff", 100, "not UTF-8"),
    ],
    ids=["bom and crlf", "at the limit", "over it", "over the cap", "large once serialized", "binary"],
)
def test_a_document_comes_whole_or_with_the_reason_why_not(skill, content, limit, expected):
    write(skill, "references/guide.md", content=content)
    assert expected in reader(skill, limit)().text


@pytest.mark.parametrize(
    ("paths", "listed", "warning"),
    [
        ([f"{n}.md" for n in range(31)], 32, ""),
        ([f"{n}.md" for n in range(32)], 32, "first 32"),
        (["references/a/b/c/d/x.md"], 2, ""),
        (["references/a/b/c/d/e/x.md"], 1, "4 levels"),
        ([f"references/a/{n}.png" for n in range(127)] + ["references/a/x.md"], 2, ""),
        ([f"references/a/{n}.md" for n in range(129)], 1, "128 entries"),
        ([f"references/{n % 3}/{n}.png" for n in range(300)], 1, "256 entries"),
    ],
)
def test_a_listing_says_which_limit_cut_it_short(skill, paths, listed, warning):
    write(skill, *paths)
    found = references.listing(skill)
    assert len(found.paths) == listed
    assert [warning in each for each in found.warnings] == ([True] if warning else [])


@pytest.mark.parametrize(("quiet", "notice"), [(False, "skill reference: demo/references/guide.md"), (True, "")])
def test_the_tool_names_its_paths_asks_nothing_and_stays_out_of_history(skill, quiet, notice):
    tool = references.tool({"demo": references.listing(skill)}, 100, quiet=quiet)
    assert "references/guide.md" in tool.spec.description
    assert (tool.reads_only, tool.kept_in_history) == (True, False)
    assert tool.notice({"skill": "demo", "path": "references/guide.md"}) == notice
    assert tool.call({"skill": "inactive", "path": "references/guide.md"}).is_error
