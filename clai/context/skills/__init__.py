"""Agent Skills: finding them, reading them, and choosing those that a request needs."""
