"""What the adapters share: compiling a function, and holding the result against the original."""
