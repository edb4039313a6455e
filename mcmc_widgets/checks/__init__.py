"""Checks of samplers and gradients."""
