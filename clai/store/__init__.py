"""Everything that clai keeps on disk: private to the user, written atomically, safe under concurrent runs."""
