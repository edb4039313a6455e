"""What only the replay of a finished run can show."""
