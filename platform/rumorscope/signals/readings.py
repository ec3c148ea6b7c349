"""The classes that the stance models assign to a reply."""

# A doubt asks whether the post is true. A question asks something else, and so disputes nothing.
READINGS = ("deny", "doubt", "question", "support", "comment")
DENY, DOUBT = READINGS.index("deny"), READINGS.index("doubt")
