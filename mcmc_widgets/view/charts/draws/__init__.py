"""Charts of the draws so far, taken together."""
