"""The user's own shell, as opposed to the Bash that runs commands."""
