"""Python for what a rule cannot say as data. Each inspector takes a Call and yields Steps."""
