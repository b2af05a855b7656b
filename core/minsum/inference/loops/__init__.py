"""Message passing, for any model: labels, and a bound on how good they are."""
