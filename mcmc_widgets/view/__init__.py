"""Steps and targets as generic marks, and the two painters that draw them."""
