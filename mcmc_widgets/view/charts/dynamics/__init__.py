"""Charts of a particle that rolls on minus the log-density."""
