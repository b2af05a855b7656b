"""Aligning two images: rough poses from features or blobs, then checked and refined on the pixels themselves."""
