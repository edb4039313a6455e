"""Follow a particle that rolls on the log-density."""
