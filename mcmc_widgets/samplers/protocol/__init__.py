"""What a sampler yields, and what it may declare about itself."""
