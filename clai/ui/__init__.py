"""Everything that a person sees or types. Asks, but never decides."""
