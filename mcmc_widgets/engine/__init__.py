"""What drives a sampler's generators, and fills a trace with their steps."""
