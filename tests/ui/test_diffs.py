from clai.ui import diffs


def test_hidden_characters_and_changed_line_ends_are_spelled_out():
    drawn = diffs.draw(["-a\r\n", "+\ta\x1b[2K\u202e\n", "+b"]).plain
    assert drawn == "  -a<\\r>\n  +\ta<\\e>[2K<U+202E>\n  +b\n  \\ no newline at the end"


def test_a_crlf_file_looks_like_any_other():
    assert diffs.draw(["@@ line 1 @@\n", "-a\r\n", "+b\r\n"]).plain == "  @@ line 1 @@\n  -a\n  +b"
