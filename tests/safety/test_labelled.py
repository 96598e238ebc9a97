import json
from pathlib import Path

from clai.core.risk import Risk
from clai.safety.judge import judge


def test_no_command_labelled_as_changing_is_called_read_only(work):
    lines = (Path(__file__).parent.parent / "data" / "risk.jsonl").read_text(encoding="utf-8").splitlines()
    changing = [case["cmd"] for case in map(json.loads, lines) if case["risk"] != "none"]
    assert len(changing) > 100
    assert [cmd for cmd in changing if judge(cmd, work).risk is Risk.NONE] == []
