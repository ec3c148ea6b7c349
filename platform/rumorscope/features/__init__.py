"""What detectors see of a cascade. Each function works on many cascades at once."""
