"""Several walkers that learn from one another."""
