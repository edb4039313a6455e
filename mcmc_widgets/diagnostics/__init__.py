"""Checks that turn a run into findings: what is wrong with it, why, and what to try."""
