"""What a reply may do to the post that it answers, as the stance models tell it."""

# A doubt asks whether the post is true. A question asks something else, and so disputes nothing.
READINGS = ("deny", "doubt", "question", "support", "comment")
DENY, DOUBT = READINGS.index("deny"), READINGS.index("doubt")
