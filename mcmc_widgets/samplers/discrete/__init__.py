"""Moves for integers."""
