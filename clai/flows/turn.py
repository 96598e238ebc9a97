"""One request's exchange with the model: what is sent, what comes back, and what history keeps of it."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from clai.context import briefing, small
from clai.context.briefing import Purpose
from clai.core.errors import ClaiError
from clai.core.events import Notice
from clai.core.messages import Form, Message, Prompt
from clai.core.proposal import Outcome
from clai.core.reply import Reply
from clai.core.text import size_of
from clai.flows import asking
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
        self._sent: list[Message | Reply] = []
        self._kept: list[Message | Reply] = []

    @property
    def request(self) -> str:
        """All that the user has said in this turn."""
        return "\n".join(said.content for said in self._kept if isinstance(said, Message) and said.role == "user")

    def ask(self, purpose: Purpose, text: str, *, kept_as: str = "") -> Reply:
        """Say something to the model. Only words that the user typed belong in history."""
        self._sent.append(Message("user", text))
        if purpose.is_users_words or kept_as:
            self._kept.append(Message("user", kept_as or text))
        prompt, completion = asking.complete(self.session, lambda: self._prompt(purpose))
        self.model = completion.model
        reply = replies.parse(completion.message.content, prompt.form)
        self._sent.append(reply)
        self._kept.append(reply)
        return reply

    def reconsider(self, objection: str) -> Reply | None:
        """A second try at the last reply, off the record. None if the model fails, since the first may still do."""
        sent, kept = list(self._sent), list(self._kept)
        try:
            return self.ask(Purpose.REVISION, objection)
        except ClaiError:
            return None
        finally:
            self._sent, self._kept = sent, kept

    def amend(self, reply: Reply) -> None:
        """The last reply's command was completed, edited or judged riskier, and later turns should see that form."""
        self._sent[-1] = self._kept[-1] = reply

    def keep(self, shared: Outcome) -> None:
        self._kept.append(Message("assistant", shared.to_json()))

    def save(self) -> None:
        """Store the turn if the model answered."""
        if len(self._kept) > 1:
            session, turn = self.session, list(map(_as_message, self._kept))
            history.append(turn, session.settings.max_history_turns, session.report, known=session.secrets)

    def _prompt(self, purpose: Purpose) -> Prompt:
        session, settings = self.session, self.session.settings
        if session.is_local:
            return self._small_prompt(purpose)
        request, *rest = map(_as_message, self._sent)
        messages = [replace(request, content=briefing.with_input(request.content, self._piped_text)), *rest]
        return Prompt(
            session.mask(briefing.system_text(purpose, settings, session.machine, session.options.instructions)),
            tuple(replace(message, content=session.mask(message.content)) for message in messages),
            history.load(settings.max_history_turns, session.report, known=session.secrets),
            Form.REPLY if purpose.wants_command else Form.PROSE,
            situation=session.mask(briefing.situation(settings, session.cwd)),
        )

    def _small_prompt(self, purpose: Purpose) -> Prompt:
        session, piped, instructions = self.session, self._piped_text, self.session.options.instructions
        turn = [Message("assistant", said.cmd or said.info) if isinstance(said, Reply) else said for said in self._sent]
        if not purpose.wants_command:
            return small.prose_prompt(turn, session.machine, piped=piped, instructions=instructions)
        cwd = str(session.cwd) if session.settings.expose_current_dir else ""
        return small.command_prompt(turn, session.machine, cwd=cwd, piped=piped, instructions=instructions)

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


def _as_message(said: Message | Reply) -> Message:
    return Message("assistant", said.to_json()) if isinstance(said, Reply) else said
