"""Looking into cascades and accounts."""
