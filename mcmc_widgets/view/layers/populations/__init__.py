"""The layers of samplers that hold many points at once, or that weigh them."""
