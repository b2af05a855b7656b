"""The min-sum product C[i, k] = min over j of A[i, j] + B[j, k], one algorithm a file."""

EXPLANATIONS = {
    "naive": "The plain triple loop: every sum, one at a time.",
    "dense": "Every sum too, but in vector registers and on all cores.",
    "sorted": "Walks sorted rows and columns until nothing can win.",
    "heap": "Algorithm 1: smallest entries first, from a pairing heap.",
    "queue": "Algorithm 1 again, on a constant-time integer queue.",
    "scaling": "Algorithm 2: adds only entries under a rising threshold.",
    "pruned": "Bounds and vectors: skips sums that cannot improve C.",
    "auto": "Picks dense or pruned, whichever suits the input.",
}
METHODS = tuple(EXPLANATIONS)
