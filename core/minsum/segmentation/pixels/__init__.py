"""From an outline to a mask: the model of the pixels near it, with its priors, and its solvers."""
