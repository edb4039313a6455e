"""Drift up the gradient, and add noise."""
