from types import SimpleNamespace

from clai.ui import undo_lists


def entry(cmd, group="", undone=False):
    return SimpleNamespace(cmd=cmd, cwd="/project", when=1e9, group=group, undone=undone, size=10)


def test_a_long_plan_is_summarised_without_hiding_an_action():
    changes = [SimpleNamespace(path=f"/project/{number:03}", action="remove") for number in range(108)]
    changes.append(SimpleNamespace(path="/project-other/a", action="revert"))
    lines = undo_lists.plan("undo", [entry("make")], changes, "/project").splitlines()
    assert lines[2] == "  remove   000"
    assert lines[-2:] == ["  revert   /project-other/a", "  and 100 more paths to remove"]
    assert len(lines) == 12


def test_control_characters_are_spelled_out():
    change = SimpleNamespace(path="/a\x1b[2J\nb", action="restore")
    text = undo_lists.plan("undo", [entry("rm\nx")], [change], "")
    assert text.splitlines()[1:] == [r"$ rm<\n>x", r"  restore  /a<\e>[2J<\n>b"]


def test_steps_are_numbered_as_undo_counts_them():
    text = undo_lists.steps([entry("e", undone=True), entry("d"), entry("c", "task"), entry("b", "task"), entry("a")])
    assert [line.split()[0] for line in text.splitlines()] == ["undone", "$", "1", "$", "2", "$", "$", "3", "$"]
