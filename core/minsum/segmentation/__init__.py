"""Outlining objects in images. This file is light, so that the command can list the solvers."""

from minsum.inference import LOOP_EXPLANATIONS

CUT = "cut"
MASK_SOLVER_EXPLANATIONS = {**LOOP_EXPLANATIONS, CUT: "The exact minimum cut. With priors, trw takes its place."}
MASK_SOLVERS = tuple(MASK_SOLVER_EXPLANATIONS)
