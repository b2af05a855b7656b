"""Outlining objects in images. This file is light, so that the command can list the solvers."""

from minsum.inference import LOOP_EXPLANATIONS

CUT = "cut"
LOOP_FOR_PRIORS = "trw"  # Which a cut cannot express.
MASK_SOLVER_EXPLANATIONS = {**LOOP_EXPLANATIONS, CUT: "The exact minimum cut, where there are no priors. One core."}
MASK_SOLVERS = tuple(MASK_SOLVER_EXPLANATIONS)

EVIDENCE = ("colour", "learned")
DEFAULT_MODEL = "facebook/sam2.1-hiera-tiny"
