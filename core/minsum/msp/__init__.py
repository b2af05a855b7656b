"""The min-sum product C[i, k] = min over j of A[i, j] + B[j, k], one algorithm a file."""

EXPLANATIONS = {
    "naive": "The plain triple loop: every sum, one at a time. The paper's naive method. One core.",
    "dense": "Every sum too, but in vector registers. Not in the paper. All cores.",
    "sorted": "Walks sorted rows and columns until nothing can win: McAuley and Caetano's method. All cores.",
    "heap": "Algorithm 1: smallest entries first, from a pairing heap. One core.",
    "queue": "Algorithm 1 again, on a constant-time integer queue. One core.",
    "scaling": "Algorithm 2: adds only entries under a rising threshold. All cores.",
    "pruned": "Bounds and vectors: skips sums that cannot improve C. Not in the paper. All cores.",
    "auto": "Picks dense or pruned, whichever suits the input. All cores.",
}
METHODS = tuple(EXPLANATIONS)
