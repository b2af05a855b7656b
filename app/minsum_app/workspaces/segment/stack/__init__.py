"""What appears for a microscope's files: axes, channels, real units, following and measurements."""
