"""Finding every object that is like a few examples."""

USUAL_LIKENESS = 0.5
