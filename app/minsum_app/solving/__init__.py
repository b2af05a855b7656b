"""When each workspace's work runs, and on which thread."""
