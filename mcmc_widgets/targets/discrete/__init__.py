"""Built-in posteriors with integer parameters."""
