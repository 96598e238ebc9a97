"""Which files a command may change, for undo to save. It has no say in the risk."""
