"""Models, and the solvers that minimise their energy."""

LOOP_EXPLANATIONS = {
    "max-product": "Belief propagation, damped. Quick, with a weak bound. One core.",
    "gemplp": "Raises the bound one factor at a time; it never falls. One core.",
    "trw": "Tree-reweighted sweeps through the variables. One core.",
}
LOOPS = tuple(LOOP_EXPLANATIONS)
