"""Propose a point, then accept or reject it."""
