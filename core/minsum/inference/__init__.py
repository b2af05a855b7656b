"""Models, and the solvers that minimise their energy."""

LOOP_EXPLANATIONS = {
    "max-product": "Belief propagation, damped. Quick, with a weak bound.",
    "gemplp": "Raises the bound one factor at a time; it never falls.",
    "trw": "Tree-reweighted sweeps through the variables.",
}
LOOPS = tuple(LOOP_EXPLANATIONS)
