"""What the model is told. Reads the machine and the user's files; sends nothing."""
