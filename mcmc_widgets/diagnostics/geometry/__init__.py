"""The shape of a posterior, worked out from its draws alone."""
