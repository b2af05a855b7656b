"""The Text workspace: noisy text on one side, and mended text on the other."""
