"""The Lab workspace: the papers' experiments, rerun. This file is light, so that the command can list them."""

EXPERIMENTS = {
    "products": "Figure 3: the product",
    "snake": "Figure 4: snakes",
    "matching": "Figure 5: point matching",
    "text": "Figure 6: text",
    "priors": "Poster: segmentation priors",
    "ranking": "Poster: rank aggregation",
    "touches": "How it works",
}
MATRICES = ("uniform", "structured", "adversarial")
