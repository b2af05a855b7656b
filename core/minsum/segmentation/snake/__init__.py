"""The best closed outline through a search window at each control point."""
