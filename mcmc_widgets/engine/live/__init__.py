"""Chains that can be played, wound back and changed."""
