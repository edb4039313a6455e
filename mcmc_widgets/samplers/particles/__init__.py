"""Methods that carry a whole population from an easy distribution to the target."""
