"""Whether a command fits this machine: its programs, their flags, and the version of Bash."""
