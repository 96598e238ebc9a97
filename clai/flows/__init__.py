"""The use cases. A flow hands one part's result to the next, and is the only place where parts meet."""
