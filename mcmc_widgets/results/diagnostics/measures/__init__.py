"""The numbers that findings rest on."""
