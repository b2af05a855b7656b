"""From a box or a few clicks to rough outlines, which are then refined as a drawn polygon is."""
