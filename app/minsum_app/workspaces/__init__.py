"""One package a workspace: a document that is free of Qt, and a view of it."""
