"""The trace of a run, and what can be read from it."""
