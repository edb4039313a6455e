"""What every layer uses: array types, argument checks, errors, number formatting and limits."""
