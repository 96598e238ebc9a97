"""Work of several steps, through the same gate, runner and undo journal as a single command."""
