"""What the examples in the rule files cannot show: the files that git selects, and inline code."""

import shlex

import pytest

from clai.core.risk import Risk
from clai.safety.judge import judge


@pytest.mark.parametrize(
    ("cmd", "names"),
    [
        ("git restore a b", ["a", "b", ".git/index"]),
        ("git checkout -- a", ["a", ".git/index"]),
        ("git checkout .", ["."]),
        ("git -C docs clean -fd", ["docs"]),
        ("git checkout HEAD~1 -- a", [".", "a"]),
        ("git restore -SW a", ["a", ".git/index"]),
        ("git restore '*.py' a", [".", "a"]),
        ("git clean -f :/", ["."]),
        ("git rm a", [".", "a"]),
        ("cd docs && git reset --hard", ["."]),
    ],
)
def test_git_names_the_files_whose_changes_it_discards(cmd, names, work):
    (work / "docs").mkdir()
    (work / ".git").mkdir()
    (work / "a").touch()
    (work / "b").touch()
    verdict = judge(cmd, work)
    assert verdict.risk is Risk.DANGER
    assert verdict.effects.writes == tuple(str(work / name) for name in names)
    assert not verdict.effects.unnamed_writes


INLINE = {
    Risk.NONE: [
        ("python3 -c", "import json, sys; print(json.load(sys.stdin)['name'])"),
        ("python3 -c", "from uuid import uuid4; print(uuid4())"),
        ("python3 -c", "print('os.remove(1)')"),
        ("node -e", "console.log(new Date().toISOString())"),
        ("perl -ne", "print if /unlink/ && $. > 3"),
        ("perl -pe", r"s|(\w+) a{2}|$1|g"),
        ("php -r", "echo ini_get('memory_limit');"),
    ],
    Risk.UNKNOWN: [
        ("python3 -c", "import app"),
        ("python3 -c", "from os import *"),
        ("python3 -c", "import os; f = os.system; f('ls')"),
        ("python3 -c", "eval = eval; eval('1')"),
        ("python3 -c", "print(open('.env').read())"),
        ("python3 -c", "open('new', 'w')"),
        ("python3 -c", "x = [1]; x.remove(1)"),
        ("python3 -c", "print("),
        ("python3 -c", "(" * 5000),
        ("node -e", "require('./app')"),
        ("node -e", "console.log(`rm a`)"),
        ("perl -e", 'print "@{[ f() ]}"'),
        ("perl -e", 'print "$x[f()]"'),
        ("perl -ne", "print if /(?{ f() })/"),
        ("perl -e", "print 1 / f() / 1"),
        ("ruby -e", 'puts "#{f}"'),
        ("php -r", "'sys'.'tem'('ls');"),
    ],
    Risk.DANGER: [
        ("python3 -c", "from shutil import rmtree as r; r('docs')"),
        ("python3 -c", "import pathlib; [p.unlink() for p in pathlib.Path().glob('*')]"),
        ("python3 -c", "from pathlib import Path; p = Path('a'); p.write_text('')"),
        ("python3 -c", "open('a', mode='w')"),
        ("python3 -c", "import os; os.system(f'rm {name}')"),
        ("python3 -c", "import subprocess; subprocess.run(['git', 'reset', '--hard'])"),
        ("node -e", "fs.writeFileSync('a', '')"),
        ("node -e", "require('child_process').execSync('rm a')"),
        ("perl -e", "open(my $f, '>', 'a')"),
        ("perl -e", "system('rm', 'a')"),
        ("perl -e", "print `rm a`"),
        ("ruby -e", "File.open('a', 'w')"),
        ("php -r", "shell_exec('rm ' . $name);"),
    ],
}


@pytest.mark.parametrize(
    ("risk", "start", "code"),
    [pytest.param(risk, *case, id=case[1][:50]) for risk, cases in INLINE.items() for case in cases],
)
def test_inline_code_is_read_only_or_dangerous_only_when_plainly_so(risk, start, code, work):
    (work / "a").write_text("contents\n", "utf-8")
    assert judge(f"{start} {shlex.quote(code)}", work).risk is risk


def test_a_here_document_is_read_as_code(work):
    verdict = judge("python3 - <<'E'\nimport os\nos.remove('a')\nE", work)
    assert (verdict.risk, verdict.effects.writes) == (Risk.DANGER, (str(work / "a"),))


@pytest.mark.parametrize("cmd", ["python3 -c \"print('$x')\"", 'perl -pe "s/a/$x/"', "node -p \"'$x'\""])
def test_code_that_the_shell_fills_in_is_never_read_only(cmd, work):
    assert judge(cmd, work).risk is Risk.UNKNOWN
