"""The words in which a reviewer decides a case, and what each means. Importing this costs nothing."""

FALSE, TRUE, MIXED, UNVERIFIED = "false", "true", "mixed", "unverified"
NOT_CHECKABLE, UNCLEAR = "not-checkable", "unclear"

SYNONYMS = {
    FALSE: (FALSE, "fake", "rumour", "rumor"),
    TRUE: (TRUE, "real", "non-rumour", "non-rumor"),
    MIXED: (MIXED,),
    UNVERIFIED: (UNVERIFIED,),
    NOT_CHECKABLE: (NOT_CHECKABLE,),
    UNCLEAR: (UNCLEAR, "unsure", "undecided", "unknown", "open", "skip"),
}
MEANINGS = {word: meaning for meaning, words in SYNONYMS.items() for word in words}
FINDINGS = (FALSE, TRUE, MIXED)


def meaning_of(word: str) -> str:
    """The first of the word's synonyms. A data set's own label means itself."""
    return MEANINGS.get(word, word)


def standing(decision: str | None) -> str | None:
    """The decision, unless it leaves the case open."""
    return None if meaning_of(decision or UNCLEAR) == UNCLEAR else decision


def finding_of(decision: str) -> str | None:
    """What the decision found of the post's claim: false, true or mixed. None if it found nothing."""
    return meaning if (meaning := meaning_of(decision)) in FINDINGS else None
