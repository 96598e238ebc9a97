"""Approved in, Outcome out. Never decides whether a command may run."""
