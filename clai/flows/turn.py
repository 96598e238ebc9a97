"""One request's exchange with the model: what is sent, what comes back, and what history keeps of it."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from clai.context import briefing, small
from clai.context.briefing import Purpose
from clai.core.errors import ClaiError, Kind
from clai.core.events import Notice
from clai.core.messages import Form, Message, Prompt
from clai.core.proposal import Outcome
from clai.core.redaction import redact
from clai.core.reply import Reply
from clai.core.text import size_of, well_formed
from clai.flows.session import Session
from clai.providers import replies
from clai.store import history

PIPE_PATIENCE = 3.0
"""Seconds to wait for a pipe's first byte, since many programs leave an idle pipe on stdin."""


class Turn:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.model = ""
        """The model that spoke last."""
        self._sent: list[Message] = []
        self._kept: list[Message] = []

    def ask(self, purpose: Purpose, text: str) -> Reply:
        """Say something to the model. Only words that the user typed belong in history."""
        message = Message("user", text)
        self._sent.append(message)
        if purpose.is_users_words:
            self._kept.append(message)
        session = self.session
        prompt = self._small_prompt(purpose) if session.is_local else self._prompt(purpose)
        try:
            completion = session.provider.complete(prompt, session.report)
        finally:
            session.display.settle()
        session.usage += completion.usage
        self.model = completion.model
        reply = replies.parse(completion.message.content, prompt.form)
        if not reply.cmd and not reply.info:
            raise ClaiError(Kind.REPLY, "The model gave neither a command nor an answer.", "Try other words.")
        self._sent.append(Message("assistant", reply.cmd or reply.info if session.is_local else reply.to_json()))
        self._kept.append(Message("assistant", reply.to_json()))
        return reply

    def reconsider(self, objection: str) -> Reply | None:
        """A second try at the last reply, off the record. None if the model fails, since the first may still do."""
        sent, kept, model = list(self._sent), list(self._kept), self.model
        try:
            return self.ask(Purpose.REVISION, objection)
        except ClaiError:
            return None
        finally:
            self._sent, self._kept, self.model = sent, kept, model

    def amend(self, reply: Reply) -> None:
        """The last reply's command was completed, edited or judged riskier, and later turns should see that form."""
        self._sent[-1] = Message("assistant", reply.cmd if self.session.is_local else reply.to_json())
        self._kept[-1] = Message("assistant", reply.to_json())

    def keep(self, shared: Outcome) -> None:
        self._kept.append(Message("assistant", shared.to_json()))

    def save(self) -> None:
        """Store the turn if the model answered."""
        if len(self._kept) < 2:
            return
        settings = self.session.settings
        history.append(self._kept, settings.max_history_turns, self.session.report, known=settings.secrets)

    def _prompt(self, purpose: Purpose) -> Prompt:
        session, settings = self.session, self.session.settings
        system = briefing.system_text(purpose, settings, session.machine, session.cwd, session.options.instructions)
        request, *rest = self._sent
        messages = [replace(request, content=briefing.with_input(request.content, self._piped_text)), *rest]
        return Prompt(
            self._mask(system),
            tuple(map(self._masked, messages)),
            history.load(settings.max_history_turns, session.report, known=settings.secrets),
            Form.REPLY if purpose.wants_command else Form.PROSE,
        )

    def _small_prompt(self, purpose: Purpose) -> Prompt:
        session, piped, instructions = self.session, self._piped_text, self.session.options.instructions
        if not purpose.wants_command:
            return small.prose_prompt(self._sent, session.machine, piped=piped, instructions=instructions)
        cwd = str(session.cwd) if session.settings.expose_current_dir else ""
        return small.command_prompt(self._sent, session.machine, cwd=cwd, piped=piped, instructions=instructions)

    def _mask(self, text: str) -> str:
        return redact(well_formed(text), known=self.session.settings.secrets)

    def _masked(self, message: Message) -> Message:
        return replace(message, content=self._mask(message.content))

    @cached_property
    def _piped_text(self) -> str:
        """What the model may see of piped input. The command gets all of it in any case."""
        session, wait = self.session, self.session.options.wait_for_stdin
        if not session.piped:
            return ""
        if not (wait or session.is_local or session.settings.share_stdin):
            session.report(Notice("The model does not see piped input. To show it, use --stdin or share_stdin=true."))
            return ""
        sample = session.piped.peek(None if wait else PIPE_PATIENCE)
        if sample is None:
            session.report(Notice("No piped input came in time, so the model does not see it. --stdin waits for it."))
            return ""
        if sample.text:
            part = "" if sample.complete else "the first "
            session.report(Notice(f"Showing the model {part}{size_of(sample.size)} of piped input."))
        return sample.text
