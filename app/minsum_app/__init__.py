"""The `minsum` command and its window."""
