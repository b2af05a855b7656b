"""Polygons, boxes and masks. Points are (x, y), and pixel centres lie on whole numbers."""
