"""Finding a pattern of points among others. Inside this package a point is the complex number x + iy."""

POINT_KINDS = ("bright blobs", "dark blobs", "corners")
