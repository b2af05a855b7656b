"""Outlining objects in an image."""
