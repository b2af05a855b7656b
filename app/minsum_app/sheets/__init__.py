"""Images with their objects, as the Segment workspace and the commands both use them. Nothing here needs Qt."""
