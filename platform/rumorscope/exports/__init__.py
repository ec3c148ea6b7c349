"""Results as files for other people and programs: frames in, bytes out."""
