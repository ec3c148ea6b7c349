"""Getting posts into the workspace."""
