"""The vocabulary that the parts share. No I/O."""
