"""How much consent a command needs. Pure: asking is the interface's job."""

from dataclasses import dataclass
from enum import Enum, auto

from clai.core.proposal import Proposal
from clai.core.redaction import contains_mask
from clai.core.risk import Risk


class Consent(Enum):
    REFUSE = auto()
    RUN = auto()
    ASK = auto()
    ASK_TWICE = auto()


@dataclass(frozen=True)
class Decision:
    consent: Consent
    why: str
    """What approved the command, or why it is refused or needs a person."""


@dataclass(frozen=True)
class Policy:
    appetite: int = 0
    yes: bool = False
    confirm_danger: bool = True


_WITHIN_APPETITE = {0: (), 1: (Risk.NONE,), 2: (Risk.NONE, Risk.REVERSIBLE)}


def decide(proposal: Proposal, policy: Policy) -> Decision:
    """The first line that applies decides."""
    verdict = proposal.verdict
    if refusal := _refusal(proposal):
        return Decision(Consent.REFUSE, refusal)
    if proposal.own:
        return Decision(Consent.RUN, "user")
    if proposal.allowed_by:
        return Decision(Consent.RUN, f"the allow rule {proposal.allowed_by}")
    if proposal.risk is Risk.DANGER:
        consent = Consent.ASK_TWICE if policy.confirm_danger else Consent.ASK
        return Decision(consent, "a danger-zone command always needs a person's approval")
    if policy.yes:
        return Decision(Consent.RUN, "--yes")
    in_doubt = proposal.doubts or verdict.problems or verdict.effects.secrets
    if not in_doubt and proposal.risk in _WITHIN_APPETITE[policy.appetite]:
        return Decision(Consent.RUN, "risk appetite")
    return Decision(Consent.ASK, "it needs approval, which --yes gives")


def _refusal(proposal: Proposal) -> str:
    if proposal.denied_by:
        return f"it matches the deny rule {proposal.denied_by}"
    if missing := proposal.reply.variables:
        return f"there is no value for {', '.join(variable.name for variable in missing)}"
    if contains_mask(proposal.cmd):
        return "it contains the mask that stands for a secret, not the secret itself"
    return proposal.verdict.refusal
