"""Charts of targets that are nothing but integers."""
