"""A story's signals, from those of the posts that assert its claim. Importing this costs nothing."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from rumorscope.signals.priority import SILENT_VOICES, Signals, severity_of


def pooled(posts: Sequence[Signals]) -> Signals:
    """The gravest post's signals, with all the posts' replies counted as one crowd."""
    gravest = max(posts, key=severity_of)
    replies = sum(post.replies for post in posts)
    # A dispute's odds are its objections over its voices, and so add up by the voices.
    objections = sum(post.dispute / (1 - post.dispute) * (post.replies + SILENT_VOICES) for post in posts)
    dispute = objections / (objections + replies + SILENT_VOICES)
    quoted = max(posts, key=lambda post: (post.quote is not None, post.denials))
    claims = [post.claim for post in posts if post.claim is not None]
    return replace(
        gravest,
        claim=max(gravest.claim or 0, fmean(claims)) if claims else None,
        dispute=max(dispute, gravest.dispute),
        replies=replies,
        denials=sum(post.denials for post in posts),
        doubts=sum(post.doubts for post in posts),
        quote=quoted.quote,
        coordinated=max(post.coordinated for post in posts),
    )
