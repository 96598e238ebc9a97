"""Runs a command on a throwaway overlay, and says what it would change."""
