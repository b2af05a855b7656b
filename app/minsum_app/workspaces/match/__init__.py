"""Finding a template of points in a scene."""
