import os

import pytest

from clai.context import scope


@pytest.mark.parametrize("make", ["mkdir", "touch"])
def test_the_nearest_git_folder_or_file_is_the_root(work, make):
    cwd = work / "inner" / "a" / "b"
    cwd.mkdir(parents=True)
    (work / ".git").mkdir()
    getattr(work / "inner" / ".git", make)()
    assert scope.folders(cwd) == (work / "inner", cwd.parent, cwd)


def test_without_git_only_the_working_directory_counts(work):
    assert scope.folders(work) == (work,)


@pytest.mark.parametrize("linked", [".agents", ".agents/skills", ".agents/skills/SKILL.md"])
def test_own_links_are_followed_unless_others_can_change_the_target(home, work, linked):
    real = work / ".agents/skills/SKILL.md"
    real.parent.mkdir(parents=True)
    real.touch()
    (home / linked).parent.mkdir(parents=True, exist_ok=True)
    (home / linked).symlink_to(work / linked)
    (work / linked).chmod(0o755)
    assert scope.resolve_own(home / ".agents/skills/SKILL.md") == real
    (work / linked).chmod(0o757)
    with pytest.raises(scope.LinkError, match="not yours alone"):
        scope.resolve_own(home / ".agents/skills/SKILL.md")


def test_a_link_to_another_users_file_is_refused(home, work, monkeypatch):
    work.chmod(0o755)
    (home / "link").symlink_to(work)
    monkeypatch.setattr(os, "geteuid", lambda: work.stat().st_uid + 1)
    with pytest.raises(scope.LinkError, match="not yours alone"):
        scope.resolve_own(home / "link")


def test_a_projects_links_stay_inside_it(work):
    (work / "real").touch()
    sibling = work.with_name(work.name + "-other")
    sibling.mkdir()
    for name, target in {"relative": "real", "absolute": work / "real", "out": sibling}.items():
        (work / name).symlink_to(target)
    assert scope.resolve_within(work / "relative", work) == work / "real"
    assert scope.resolve_within(work / "absolute", work) == work / "real"
    with pytest.raises(scope.LinkError, match="outside"):
        scope.resolve_within(work / "out" / "file", work)


@pytest.mark.parametrize("target", ["missing", "link"])
def test_dangling_and_looping_links_are_called_broken(work, target):
    (work / "link").symlink_to(target)
    with pytest.raises(scope.LinkError, match="broken"):
        scope.resolve_within(work / "link", work)
    with pytest.raises(scope.LinkError, match="broken"):
        scope.resolve_own(work / "link")
