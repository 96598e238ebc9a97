"""The undo journal: what a command's files were before it ran, and the way back to that."""
