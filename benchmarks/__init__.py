"""Speed, measured beside peers in the same run. Each module with a `rows()` is one benchmark."""
