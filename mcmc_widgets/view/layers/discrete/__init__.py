"""Layers for integers, and for steps that move one parameter at a time."""
