"""Walks a script in the order that Bash would run it, and records what each command does."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from clai.core.risk import Risk
from clai.safety import rulebook, variables
from clai.safety.arguments import read_calls
from clai.safety.disk import Disk, Place
from clai.safety.files import Files
from clai.safety.findings import Findings, Seen
from clai.safety.matching import steps_of
from clai.safety.parser import parse
from clai.safety.printed import text_printed_by
from clai.safety.steps import Change, Copy, Enter, IfExists, Note, Run, SetVariable, Step, Touch, Trait
from clai.safety.syntax import (
    MAX_BYTES,
    MAX_DEPTH,
    Command,
    Flow,
    Function,
    Group,
    Loop,
    Redirect,
    Statement,
    TooComplexError,
)
from clai.safety.words import HOLE, Word

MAX_COMMANDS = 2_000

_SYSTEM_FOLDERS = {"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin", "/opt/homebrew/bin"}


@dataclass(frozen=True)
class Scope:
    """What a command inherits from those before and around it."""

    place: Place
    functions: frozenset[str] = frozenset()
    operand_variables: frozenset[str] = frozenset()
    """Loop variables, none of whose values is a flag."""
    prefix: tuple[str, ...] = ()
    """Variables set for this command alone that could change what it does."""
    piped: bool = False
    stdin: Word | None = None
    subshell: bool = False
    depth: int = 0

    def in_folder(self, folder: str | None) -> "Scope":
        return replace(self, place=replace(self.place, folder=folder))


class Walk:
    """Each method that runs something returns the scope for whatever comes next."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._disk = Disk()
        self._inner_length = 0
        self._steering: list[str] = []
        self._accepted: set[tuple[str, ...]] = set()
        """For each program run, the variables that its rule knows to be harmless."""

    def script(self, statement: Statement, folder: str) -> None:
        self._statement(statement, Scope(Place(folder)))
        # Checked last, because in a loop or a function a later assignment reaches an earlier command.
        for accepted in self._accepted:
            self._check_variables(self._steering, accepted)

    def _check_variables(self, names: Iterable[str], accepted: Sequence[str]) -> None:
        for name in names:
            if not any(fnmatchcase(name, pattern) for pattern in accepted):
                self._findings.note(Risk.UNKNOWN, f"sets {name}, which can change what a program does")

    def _statement(self, statement: Statement, scope: Scope) -> Scope:
        match statement:
            case Command():
                return self._command(statement, scope)
            case Loop():
                return self._loop(statement, scope)
            case Function(name, body):
                if rulebook.rules_for(name):
                    self._findings.note(Risk.UNKNOWN, f"redefines {name}")
                self._statement(body, replace(scope.in_folder(None), subshell=True))
                return replace(scope, functions=scope.functions | {name})
            case Group(Flow.PIPELINE, stages):
                fed = replace(scope, subshell=True)
                for stage in stages:
                    self._statement(stage, fed)
                    printed = None if scope.functions else text_printed_by(stage)
                    fed = replace(fed, piped=True, stdin=printed)
                return scope
            case Group(flow, parts):
                after = replace(scope, subshell=True) if flow is Flow.SUBSHELL else scope
                for part in parts:
                    after = self._statement(part, after)
                return after if flow is Flow.SEQUENCE else scope if flow is Flow.SUBSHELL else _either(scope, after)

    def _loop(self, loop: Loop, scope: Scope) -> Scope:
        inside = scope
        values = self._disk.expand(loop.values, scope.place)
        if loop.variable and not any(word.may_be_flag or word.text[:1] in "-" for word in values):
            inside = replace(scope, operand_variables=scope.operand_variables | {loop.variable})
        after = self._statement(loop.body, inside)
        if after.place != scope.place:
            self._statement(loop.body, inside.in_folder(None))
        return _either(scope, after)

    def _command(self, command: Command, scope: Scope) -> Scope:
        for substitution in command.substitutions:
            self._statement(substitution, scope)
        for redirect in command.redirects:
            self._redirect(redirect, scope)
        words = [
            replace(word, may_be_flag=False) if word.variable in scope.operand_variables else word
            for word in command.words
        ]
        redirected = any(redirect.operator.startswith("<") for redirect in command.redirects)
        own = replace(scope, stdin=command.stdin or (None if redirected else scope.stdin))
        for assignment in command.assignments:
            own = self._set(SetVariable(assignment.name, assignment.value, bool(words), lasting=not words), own)
        if not words:
            return scope
        if not scope.subshell and not _changes_shell(words[0]):
            self._findings.changes_shell.clear()
        if words[0].text in scope.functions:
            self._findings.commands.append(Seen(tuple(words), scope.place.remote, is_function=True))
            self._check_variables(own.prefix, ())
            return scope.in_folder(None)
        return replace(scope, place=self._program(words, own))

    def _redirect(self, redirect: Redirect, scope: Scope) -> None:
        files, operator, target = self._files(scope), redirect.operator, redirect.target
        if operator in {">&", "<&"} and re.fullmatch(r"\d+-?|-", target.text):
            return
        if operator in {"<", "<&"}:
            files.read(self._disk.expand([target], scope.place))
        else:
            files.touch(Change.ALTER if operator.endswith(">>") else Change.OVERWRITE, [target])

    def _program(self, words: Sequence[Word], scope: Scope) -> Place:
        if scope.depth > MAX_DEPTH or len(self._findings.commands) >= MAX_COMMANDS:
            raise TooComplexError("has too many commands, or too many inside each other, to check")
        self._findings.commands.append(Seen(tuple(words), scope.place.remote, is_function=False))
        first, *arguments = self._disk.expand(words, scope.place)
        folder, program = posixpath.split(first.text)
        rules = rulebook.rules_for(program)
        if not rules or (folder and folder not in _SYSTEM_FOLDERS):
            self._findings.note(Risk.UNKNOWN, f"no rule for {first.source}")
        if not rules:
            self._files(scope).read(arguments)
            return scope.place
        calls = read_calls(program, arguments, rules)
        last = calls[-1]
        last.stdin, last.piped = scope.stdin, scope.piped
        steps = list(steps_of(calls))
        traits = {trait for step in steps if isinstance(step, Note) for trait in step.traits}
        self._record_traits(program, traits, scope)
        self._check_variables(scope.prefix, last.rule.env)
        if Trait.CHANGES_SHELL not in traits:
            self._accepted.add(last.rule.env)
        if Trait.NAMES_ONLY not in traits:
            self._files(scope).read([*last.operands, *(flag.value for flag in last.flags if flag.value)])
        return self._follow(steps, scope)

    def _record_traits(self, program: str, traits: set[Trait], scope: Scope) -> None:
        self._findings.stops_reading_early |= Trait.STOPS_EARLY in traits and scope.piped
        self._findings.may_find_nothing |= Trait.MAY_FIND_NOTHING in traits
        if Trait.CHANGES_SHELL in traits and not scope.subshell:
            self._findings.changes_shell.append(program)

    def _follow(self, steps: Sequence[Step], scope: Scope) -> Place:
        """Act on one program's steps, and return where the next command will run."""
        afterwards = scope.place
        names_files = any(isinstance(step, Touch | Copy) for step in steps)
        for step in steps:
            match step:
                case Note():
                    self._findings.note(step.risk, step.reason)
                    self._findings.reach |= step.reach
                    self._findings.unnamed_writes |= step.risk is not Risk.NONE and not names_files
                case IfExists():
                    self._files(scope).note_if_exists(step.file, step.note)
                case Touch():
                    self._files(scope).touch(step.change, step.files)
                case Copy():
                    self._files(scope).copy(step)
                case SetVariable():
                    scope = self._set(step, scope)
                case Enter():
                    path = scope.place.path_of(step.folder)
                    scope = scope.in_folder(path if path and self._disk.is_folder(path) else None)
                    afterwards = scope.place if step.lasting else afterwards
                case Run():
                    # Only some wrappers, such as `eval` and `command`, let a `cd` outlive them.
                    afterwards = replace(afterwards, folder=None) if self._run(step, scope) else afterwards
        return afterwards

    def _run(self, run: Run, scope: Scope) -> bool:
        """Follow a wrapped command, and say whether it changed folder."""
        place = Place(None, remote=True) if run.remote else scope.place
        place = place if run.folder_known else replace(place, folder=None)
        inside = Scope(
            place, prefix=scope.prefix, piped=scope.piped, stdin=scope.stdin, subshell=True, depth=scope.depth + 1
        )
        if not run.script:
            return self._program(run.words, inside) != place
        text = " ".join(word.text for word in run.words).replace(HOLE, "${unknown}")
        self._inner_length += len(text)
        if self._inner_length > MAX_BYTES:
            raise TooComplexError("has too much text inside other commands to check")
        script = parse(text)
        doubts = [*script.doubts, *(["runs text that is not valid Bash"] if script.error else [])]
        if not all(word.known for word in run.words):
            doubts.append("runs text that is not known yet as a command")
        for doubt in doubts:
            self._findings.note(Risk.UNKNOWN, doubt)
        return self._statement(script.body, inside).place != place

    def _set(self, variable: SetVariable, scope: Scope) -> Scope:
        if variables.hides_command(variable.value) or not re.fullmatch(r"\w+", variable.name):
            self._findings.note(Risk.UNKNOWN, "sets a variable in a way that can run a command")
        elif variables.steers_programs(variable.name, variable.value, exported=variable.exported):
            if not variable.lasting:
                return replace(scope, prefix=(*scope.prefix, variable.name))
            self._steering.append(variable.name)
        return scope

    def _files(self, scope: Scope) -> Files:
        return Files(self._findings, self._disk, scope.place)


def _either(before: Scope, after: Scope) -> Scope:
    """The scope after something that may not have run."""
    return before if after.place == before.place else before.in_folder(None)


def _changes_shell(program: Word) -> bool:
    return any(Trait.CHANGES_SHELL in rule.outcome.traits for rule in rulebook.rules_for(program.text)[:1])
