"""Defaults that the CLI, the settings and the pure library share. Importing this costs nothing."""

AFFECT_MODEL = "builtin"
TEXT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DETECTOR = "fusion"
SUSPICIOUS_LABELS = ("fake", "false", "unverified", "rumor", "rumour")

# Verdicts that are no label.
UNCERTAIN, TOO_EARLY, UNFAMILIAR = "uncertain", "too early", "unfamiliar"
