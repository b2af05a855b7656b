"""Outlining objects in images."""
