"""The Rank workspace: items with scores, preferences between them, and the order that they make."""
