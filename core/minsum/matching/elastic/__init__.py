"""Elastic matching: from rough poses to a smooth deformation, and the matches under it."""
