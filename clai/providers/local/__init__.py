"""The built-in model: fetched once, then run on this machine."""
