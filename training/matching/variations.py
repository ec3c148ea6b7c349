"""More examples from those at hand: posts taken as claims, and English claims negated and put into frames."""

import re
from collections.abc import Iterator
from itertools import groupby, permutations
from random import Random

from rumorscope.matching.matcher import Claim
from training.matching.corpora import Example

AUXILIARY = re.compile(
    r" (is|are|was|were|will|can|has(?= been| \w+ed)|have(?= been| \w+ed)) (?!not|no |never)"
)
ALREADY_NEGATIVE = re.compile(r"\b(no|not|never|cannot|fake|false|hoax)\b|n['’]t", re.IGNORECASE)
# Model-written. {same} is the claim, and {opposite} its negation.
FRAMES = {
    "asserts": [
        "{same}.",
        "BREAKING: {same}!",
        "{same}. The media won't touch this.",
        "{same}. I am not making this up.",
        "I can't believe it. {same}.",
        "{same}. No one is safe.",
        "{same}. Why is nobody in jail?",
        "Did you know? {same}.",
        "{same}, and they have been lying to us for years.",
        "{same}. Don't let them fool you.",
        "Yes, it really happened: {same}.",
        "{same}. This is so wrong.",
        "My neighbour told me that {same}. Be careful everyone",
        "{same}, police say. Nobody was hurt.",
    ],
    "denies": [
        "{opposite}.",
        "No, {opposite}.",
        "{opposite}, officials say.",
        "For the last time: {opposite}.",
        "{opposite}. Please check before you share.",
        "BREAKING: {opposite}.",
        "Despite what you may have read, {opposite}.",
        "{opposite}, whatever your uncle says.",
        "It is not true that {same}.",
        "FALSE: {same}.",
        "{same}? No.",
        "{same}? Never happened.",
        '"{same}." Complete nonsense.',
        "Posts claim that {same}. There is no evidence for it.",
        "You may have read that {same}. Someone invented the whole thing.",
        "The story that {same} began as a joke.",
        "We checked whether {same}. The answer is no.",
        "{same}, says a viral post. The picture is years old and shows something else.",
        "People who tell you that {same} are lying to you.",
        "{same} - or so the chain letter goes. The opposite is the case.",
    ],
    "mentions": [
        "Is it true that {same}?",
        "{same}? Does anyone have a source?",
        "We are looking into reports that {same}.",
        "Rumours are going round that {same}.",
        "Not sure whether {same}.",
        "Why do some people believe that {same}?",
    ],
}


def framed(claims: list[Claim], count: int) -> Iterator[Example]:
    """Each of `count` claims in a few frames. A third of them are negated, as some hoaxes are."""
    dice = Random(0)
    texts = [claim.text.rstrip(".") for claim in claims if len(claim.text) < 90]
    usable = [text for text in texts if AUXILIARY.search(text) and not ALREADY_NEGATIVE.search(text)]
    for text in dice.sample(usable, count):
        negated = AUXILIARY.sub(r" \1 not ", text, count=1).replace("can not", "cannot")
        same, opposite = (negated, text) if dice.random() < 1 / 3 else (text, negated)
        for stance in ("asserts", "asserts", "denies", "denies", "mentions"):
            yield Example(
                dice.choice(FRAMES[stance]).format(same=same, opposite=opposite), Claim(same), stance, text
            )


def posts_as_claims(examples: list[Example]) -> Iterator[Example]:
    """Each post against every other that asserts its claim, as if the desk had decided that one."""
    for group, together in groupby(examples, lambda example: example.group):
        for decided, example in permutations(together, 2):
            if decided.stance == "asserts":
                yield Example(example.post, Claim(decided.post), example.stance, group)


def headlines_as_posts(examples: list[Example]) -> Iterator[Example]:
    """A model-written headline always denies its claim."""
    for claim in dict.fromkeys(example.claim for example in examples if example.claim.headline):
        yield Example(claim.headline, claim, "denies", claim.text)
