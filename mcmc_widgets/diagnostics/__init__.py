"""Convergence statistics, and findings in words."""
