"""The search for modes, and for evidence that a density is improper."""
