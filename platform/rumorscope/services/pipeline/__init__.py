"""The steps that follow a load, from features to alerts."""
