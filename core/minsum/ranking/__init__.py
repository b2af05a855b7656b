"""Rank aggregation: an order from scores and preferences."""

MOVES = "moves"  # In place of a loop: local moves alone.
USUAL_LOOP = "gemplp"
USUAL_STRENGTH = 1.0  # No single preference costs the scores more than this.
