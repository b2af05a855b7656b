"""Rank aggregation: an order from scores and preferences."""

USUAL_STRENGTH = 1.0  # No single preference costs the scores more than this.
