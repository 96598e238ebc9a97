"""Turns a model's reply, or the user's own text, into a judged proposal."""

from dataclasses import replace

from clai.core.proposal import Proposal
from clai.core.reply import Reply, Variable
from clai.flows.session import Session
from clai.safety import judge, placeholders


def from_reply(session: Session, reply: Reply, model: str) -> Proposal:
    reply = _completed(session, reply)
    doubts = []
    if reply.mended:
        doubts.append("the model's reply was malformed, so check that the command came through whole")
    if option := session.options.misplaced_option:
        doubts.append(f"{option} was read as part of the request, because options come first")
    return Proposal(reply, judge.judge(reply.cmd, session.cwd), model, tuple(doubts))


def from_edit(session: Session, cmd: str) -> Proposal:
    """What the model said of another command says nothing about this one."""
    return replace(from_reply(session, Reply(cmd), model=""), edited=True)


def _completed(session: Session, reply: Reply) -> Reply:
    """Ask for each missing value. Those that nobody supplies stay in `variables`, and the gate refuses them."""
    declared = {variable.name: variable for variable in reply.variables}
    missing = tuple(declared.get(name, Variable(name)) for name in placeholders.names(reply.cmd))
    if not missing or not session.keyboard:
        return replace(reply, variables=missing)
    values = {}
    for variable in missing:
        value = session.keyboard.ask(f"{(variable.prompt or variable.name).rstrip(': ')}:")
        if not value:
            return replace(reply, variables=missing)
        values[variable.name] = value
    info = reply.info
    for name, value in values.items():
        info = info.replace(f"{{{{{name}}}}}", value)
    return replace(reply, cmd=placeholders.fill(reply.cmd, values), info=info, variables=())
