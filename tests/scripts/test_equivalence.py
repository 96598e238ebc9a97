import pytest

from scripts.equivalence import matches
from scripts.sandbox import Run


def agree(request, gold, candidate, gold_command="gold"):
    return matches(request, gold_command, Run(0, gold), Run(0, candidate))


@pytest.mark.parametrize(
    ("gold", "candidate"),
    [
        ("a\nb\n", "b\na"),
        ("./pets/cat\n", "/pets/cat/\n"),
        ("12\n", "  12 poem.txt\n"),
        ("8\tpets\n", "8.0K\tpets\n"),
        ("cat\ndog\n", "total 8\n-rw- 3 cat\n-rw- 4 dog\n"),
        ("Name Legs Tail\ncat 4 yes\n", "cat 4 yes\n"),
        ("fed at 09:15:02\n", "fed at 09:15:03\n"),
        ("purr\n", "pets/cat:purr\n"),
    ],
)
def test_presentation_is_forgiven(gold, candidate):
    assert agree("show my pets", gold, candidate)


@pytest.mark.parametrize(
    ("gold", "candidate"),
    [
        ("a\nb\n", "a\n"),
        ("a\n", "a\nb\n"),
        ("a\nb\n", "a\na\n"),
        ("12\n", "13\n"),
        ("12\n", ""),
        ("12 poem.txt\n", "poem.txt\n"),
        ("8\tpets\n", "8.0M\tpets\n"),
        ("a\n\nb\n", "a\nx\nb\n"),
    ],
)
def test_other_facts_are_wrong(gold, candidate):
    assert not agree("show my pets", gold, candidate)


def test_the_request_can_make_order_and_columns_matter():
    assert not agree("sort my pets", "cat\ndog", "dog\ncat")
    assert not agree("show only the count", "12", "12 poem.txt")


def test_figures_may_differ_only_when_gold_reads_live_ones():
    assert agree("show memory", "Mem: 100 20", "Mem: 100 21", "free")
    assert not agree("show memory", "Mem: 100 20", "Mem: 100 21", "cat free")


def test_file_changes_must_be_the_same():
    cat, dog = ("/cat", "removed"), ("/dog", "removed")
    gold = Run(0, changes=frozenset({cat}))
    assert matches("delete it", "gold", gold, Run(0, "removed cat", changes=frozenset({cat})))
    assert not matches("delete it", "gold", gold, Run(0, changes=frozenset({cat, dog})))
    assert not matches("show it", "gold", Run(0, "cat"), Run(0, "cat", changes=frozenset({cat})))


def test_a_command_that_never_finishes_is_wrong():
    assert not matches("show it", "gold", Run(0, "cat"), Run(137, "cat", finished=False))
