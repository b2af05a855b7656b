"""The learned model in the window: its process, its switch, and the better masks that follow the first."""
