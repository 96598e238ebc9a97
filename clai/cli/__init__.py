"""Arguments in, exit status out. Builds the parts and wires them together."""
