"""Bayes' rule for conjugate models, as drawings."""
