"""How well the ranking does on sources that it never saw."""
