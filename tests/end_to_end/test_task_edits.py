"""A task's edit, as the person at the terminal meets it."""


def test_a_diff_is_shown_approved_and_undone(clai, model):
    (clai.work / "a.txt").write_bytes(b"one\r\ntwo\r\n")
    model.call("edit", {"path": "a.txt", "old": "two", "new": "three\x1b[2K", "why": "count on"})
    model.say("Done.")
    terminal = clai.at_terminal("--task", "count")
    terminal.wait_for("apply edit?")
    assert "  -two\n  +three<\\e>[2K\n" in terminal.text
    terminal.enter("y")
    assert terminal.finish() == 0
    assert (clai.work / "a.txt").read_bytes() == b"one\r\nthree\x1b[2K\r\n"
    clai.headless("undo", "--yes")
    assert (clai.work / "a.txt").read_bytes() == b"one\r\ntwo\r\n"
