"""How much harm a command can do."""

from enum import IntEnum


class Risk(IntEnum):
    """Ordered, so that the final risk is the `max` of every opinion."""

    NONE = 0
    REVERSIBLE = 1
    UNKNOWN = 2
    DANGER = 3

    @property
    def label(self) -> str:
        """The name used in replies, history and JSON output."""
        return _LABELS[self]

    @classmethod
    def from_label(cls, label: str) -> "Risk":
        """Read a label in any letter case. One that we don't know vouches for nothing."""
        wanted = " ".join(label.lower().replace("_", " ").replace("-", " ").split())
        return next((risk for risk, known in _LABELS.items() if known == wanted), cls.UNKNOWN)


_LABELS = {
    Risk.NONE: "none",
    Risk.REVERSIBLE: "reversible change",
    Risk.UNKNOWN: "unknown",
    Risk.DANGER: "danger zone",
}
