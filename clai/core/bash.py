"""What Bash runs without any program being installed."""

BUILTINS = frozenset(
    """. : [ [[ (( alias bg bind break builtin caller cd command compgen complete compopt continue coproc declare dirs
    disown echo enable eval exec exit export false fc fg getopts hash help history jobs kill let local logout mapfile
    popd printf pushd pwd read readarray readonly return set shift shopt source suspend test time times trap true type
    typeset ulimit umask unalias unset wait""".split()  # noqa: SIM905
)
