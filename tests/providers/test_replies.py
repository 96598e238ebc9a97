import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clai.core.errors import ClaiError, Kind
from clai.core.messages import Form
from clai.core.reply import Reply, Variable
from clai.core.risk import Risk
from clai.providers.replies import parse

LS = '{"cmd":"ls","info":"x","risk":"none"}'
RM = '{"cmd":"rm a"}'


def failure(text, form=Form.REPLY):
    with pytest.raises(ClaiError) as caught:
        parse(text, form)
    return caught.value.kind


@pytest.mark.parametrize(
    "text",
    [
        LS,
        f"\ufeff```json\r\n{LS}\r\n```",
        f"<think>maybe {RM}</think>Sure!\n```json\n{LS}\n```",
        f"maybe {RM}</think>{LS}",
        f"Well. <think>{RM}</think> {LS} Enjoy {{it}}.",
        f"{LS}\n{LS}",
        '{"why":{"cmd":"rm a"},"cmd":"```bash\\nls\\n```","info":"x","risk":"NONE","variables":null}',
    ],
)
def test_wrapping_is_removed(text):
    assert parse(text, Form.REPLY) == Reply("ls", "x")


@pytest.mark.parametrize(
    "cmd", ["echo `date` `id`", "grep '</think>' log", "cat <<E\n```sh\nls\n```\nE", r"grep '\bx' a", f"echo '{RM}'"]
)
def test_a_sound_command_is_untouched(cmd):
    assert parse(Reply(cmd).to_json(), Form.REPLY) == Reply(cmd)
    assert parse(cmd, Form.COMMAND) == Reply(cmd)


@pytest.mark.parametrize(
    ("written", "cmd"),
    [
        (r"find . -exec wc -l {} \;", r"find . -exec wc -l {} \;"),
        (r"find . -printf '%p\n' -name \"a\" -exec x \;", r"""find . -printf '%p\n' -name "a" -exec x \;"""),
        ('ls "a b"', 'ls "a b"'),
        ("""curl -d '{"a":"b","c":"d"}' x""", """curl -d '{"a":"b","c":"d"}' x"""),
        (r"grep \bfoo\f a", r"grep \bfoo\f a"),
        ("cd a\nls", "cd a\nls"),
        (r"ls \ud800", "ls \ufffd"),
    ],
)
@pytest.mark.parametrize("rest", ["}", ', "info": "x", "variables": [{"name": "a"}],\n}'])
def test_broken_json_is_mended_without_losing_a_backslash(written, cmd, rest):
    reply = parse(f'{{"cmd":"{written}"{rest}', Form.REPLY)
    assert (reply.cmd, reply.mended) == (cmd, True)


def test_an_object_that_a_bare_quote_ends_early_is_in_doubt():
    assert parse('{"risk":"none","cmd":"echo "}" > a"}', Form.REPLY).mended


@pytest.mark.parametrize("risk", ["", ',"risk":"low"', ',"risk":null', ',"risk":0'])
def test_an_odd_risk_vouches_for_nothing(risk):
    assert parse(f'{{"cmd":"ls"{risk}}}', Form.REPLY).risk is Risk.UNKNOWN


@pytest.mark.parametrize(
    ("written", "prompt"),
    [(["a", 3, None], ""), ("{{a}}", ""), ([{"name": "a", "prompt": "A?"}], "A?"), ({"a": "A?"}, "A?")],
)
def test_variables_come_in_several_shapes(written, prompt):
    text = json.dumps({"cmd": "ls {{a}}", "info": None, "variables": written})
    assert parse(text, Form.REPLY).variables == (Variable("a", prompt),)


def test_a_reply_cut_anywhere_offers_nothing():
    whole = Reply('rm -r "build/cache"', "Removes it.", Risk.DANGER, (Variable("a", "b"),)).to_json()
    for length in range(1, len(whole)):
        assert failure(whole[:length]) in (Kind.TRUNCATED, Kind.REPLY)
    assert failure('{"cmd":"rm -r build/ca') is Kind.TRUNCATED
    assert failure(f"<think>{RM}") is Kind.TRUNCATED
    assert failure("```bash\nrm -r build/ca", Form.COMMAND) is Kind.TRUNCATED


@pytest.mark.parametrize(
    "text", [f"{LS} or {RM}", '{"cmd":"ls","cmd":"rm a"}', '{"cmd":["ls"]}', r'{"cmd":"ls\u0000"}', '{"cmd":null}', ""]
)
def test_an_ambiguous_or_empty_reply_is_an_error(text):
    assert failure(text) is Kind.REPLY


@pytest.mark.parametrize("text", ["rm -rf build", "Try:\n```bash\nls\n```", 'It holds {"name":"a","info":"b"}.'])
def test_prose_is_never_a_command(text):
    assert parse(text, Form.REPLY) == Reply(info=text)


def test_an_answer_asked_for_as_prose_has_no_command():
    assert parse(f"```json\n{LS}\n```", Form.PROSE) == Reply(info="x")
    assert parse(f"The log holds {LS}.", Form.PROSE) == Reply(info=f"The log holds {LS}.")


@pytest.mark.parametrize("text", ["ls\n", "`ls`", "```ls```", "Use:\n```bash\nls\n```\nDone.", "<think>rm a</think>ls"])
def test_a_bare_command_loses_its_wrapping(text):
    assert parse(text, Form.COMMAND) == Reply("ls")


@pytest.mark.parametrize("piece", ['{"cmd":', '{"a":"', '{"cmd":"a"}', '" ', "[", "<think>", "```\n", " "])
def test_a_huge_reply_ends_without_a_crash(piece):
    with contextlib.suppress(ClaiError):
        assert parse('Say {"info":"a"} ' + piece * 20_000, Form.REPLY).cmd == ""


@given(st.lists(st.sampled_from([*'{}[]",:\\\n`', '"cmd":', '"info":', "a", r"\ud800", "\0", "</think>"])).map("".join))
def test_any_text_gives_a_sendable_reply_or_a_clear_error(text):
    for form in Form:
        with contextlib.suppress(ClaiError):
            reply = parse('{"cmd":"' + text, form)
            assert b"\0" not in (reply.cmd + reply.info).encode()
