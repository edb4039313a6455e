"""Columns that are worked out from the draws."""
