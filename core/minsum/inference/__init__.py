"""Models, and the solvers that minimise their energy."""
