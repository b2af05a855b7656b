"""Projects: their files, their earlier versions, autosave, and what the window does with them."""
