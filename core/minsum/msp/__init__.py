"""The min-sum product C[i, k] = min over j of A[i, j] + B[j, k], one algorithm a file."""

EXPLANATIONS = {
    "naive": "The plain triple loop: every sum, one at a time, on one core.",
    "dense": "Every sum too, but in vector registers and on all cores.",
    "sorted": "Sorts rows and columns, then walks both until nothing unseen can win.",
    "heap": "The paper’s Algorithm 1: combines entries, smallest first, from a pairing heap.",
    "queue": "Algorithm 1 again, on an integer queue with constant-time steps.",
    "scaling": "The paper’s Algorithm 2: adds only entries under a threshold that doubles.",
    "pruned": "Bounds and vectors together: skips rows of B that cannot improve a panel of C.",
    "auto": "Tries a few rows, then runs dense or pruned, whichever suits the input.",
}
METHODS = tuple(EXPLANATIONS)
