"""Bash text in, Verdict out. Never runs the command that it judges."""
