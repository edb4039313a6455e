"""Chains that run to a fixed length, in this process or in others."""
