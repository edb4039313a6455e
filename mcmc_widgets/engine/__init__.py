"""The engine runs a sampler's generators and stores their steps in a trace."""
