"""Methods that do not draw from the target itself."""
