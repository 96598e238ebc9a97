"""Prompt in, Completion out: one module per wire format, over one transport."""
