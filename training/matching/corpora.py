"""Posts with the claims that they are about: from public data, and model-written."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random

import polars as pl

from rumorscope.features.text import body_text
from rumorscope.matching.matcher import Claim

RETRIEVAL_PARTS = {
    "train": ("Train-Dev_Queries", "Train_QRELs"),
    "dev": ("Train-Dev_Queries", "Dev_QRELs"),
    "dev_test": ("Dev-Test_Queries", "Dev-Test_QRELs"),
    "test": ("Test_Queries", "Test_Qrels_gold"),
}
# Model-written claims for the events whose title is the correction.
REWORDED = {
    "EN02": "A viral clip shows the war between Russia and Ukraine",
    "EN05": "Zelensky has fled from Kyiv to Poland",
    "EN06": "Russia's war in Ukraine is staged",
    "EN11": "COVID-19 vaccines contain HIV",
    "EN12": "COVID-19 vaccines have caused a spike in cancer",
    "EN13": "PCR tests are used to secretly vaccinate people",
    "TR04": "Zelenski Polonya'ya kaçtı",
}
WITHOUT_CLAIM = {"EN01", "EN27", "TR12"}
TEST_EVENTS = {f"EN{number:02}" for number in range(2, 41, 2)} - REWORDED.keys()
TEST_EVENTS_IN_TURKISH = {"TR01", "TR03"}
MIDE22_STANCES = {"False": "asserts", "True": "denies", "Other": "mentions"}
WRITTEN_STANCES = {"A": "asserts", "D": "denies", "M": "mentions", "O": "other"}


@dataclass(frozen=True)
class Example:
    """`stance` is `other` for a post that makes another claim. A `group` is held out whole."""

    post: str
    claim: Claim
    stance: str
    group: str


def cleaned(texts: Iterable[str]) -> list[str]:
    """As the product reads a post."""
    return pl.DataFrame({"text": map(html.unescape, texts)}).select(body_text()).to_series().to_list()


def snopes_claims(data: Path) -> dict[str, Claim]:
    rows = pl.read_ndjson(data / "checkthat/2022_retrieval/vclaims.jsonl")
    claims = map(Claim, cleaned(rows["vclaim"]), cleaned(rows["title"]), strict=True)
    return dict(zip(rows["vclaim_id"], claims, strict=True))


def snopes_queries(data: Path, part: str) -> list[tuple[str, set[str]]]:
    """Tweets, without the signature that a real post lacks, and the ids of the claims that each matches."""
    queries, answers = (
        [line.split("\t") for line in file.read_text("utf-8").split("\n") if "\t" in line]
        for name in RETRIEVAL_PARTS[part]
        for file in [data / f"checkthat/2022_retrieval/CT2022-Task2A-EN-{name}.tsv"]
    )
    right = defaultdict(set)
    for query_id, _, claim_id, _ in answers:
        right[query_id].add(claim_id)
    texts = {query_id: _unsigned(text) for query_id, text, *_ in queries if query_id in right}
    return list(zip(cleaned(texts.values()), (right[query_id] for query_id in texts), strict=True))


def _unsigned(text: str) -> str:
    if text.startswith('"') and text.endswith('"'):
        text = text[1:-1].replace('""', '"')
    return re.sub(r"pic\.twitter\.com/\w+", " ", re.sub(r"\s*—[^—]*\(@\w+\)[^—]*$", "", text))


def newsroom(data: Path) -> list[str]:
    return cleaned(pl.read_csv(data / "background/newsroom.csv")["text"])


def wire_news(data: Path) -> list[str]:
    """Reuters headlines and first sentences, which share their people with Snopes but seldom a claim."""
    rows = pl.read_csv(data / "isot_sample/true_sample.csv")
    leads = rows["text"].str.extract(r"\(Reuters\) - (.{80,300}?[a-z]\.)(?: |$)").drop_nulls()
    return cleaned([*rows["title"], *leads])


def mide22(data: Path, language: str) -> list[Example]:
    """Each tweet with its event's claim."""
    stem = f"mide22/{language}/mide22_{language.lower()}_misinfo"
    events = pl.read_csv(data / f"{stem}_events.csv")
    titles = events["Event"].str.replace_all(r"^(The claim:|Says) | iddiası$", "")
    claims = {
        f"{language}{int(name[2:]):02}": Claim(title)
        for name, title in zip(events["EventNo"], titles, strict=True)
    }
    claims |= {event: Claim(claim) for event, claim in REWORDED.items()}
    tweets = pl.read_csv(data / f"{stem}_tweets.tsv", separator="\t").drop_nulls(["label", "text"])
    return [
        Example(text, claims[event], MIDE22_STANCES[label], event)
        for text, label, event in zip(
            cleaned(tweets["text"]), tweets["label"], tweets["event_id"], strict=True
        )
        if text and event not in WITHOUT_CLAIM
    ]


def pheme_stories(data: Path) -> list[tuple[str, str]]:
    """Rumours, each with the journalists' story."""
    rows = pl.read_csv(data / "pheme_stories/posts.csv")
    return list(zip(cleaned(rows["text"]), rows["story"], strict=True))


def pheme_pairs(data: Path, count: int, each: int) -> list[Example]:
    """Rumours taken as decided, each with a few of its story and more of its event's other stories."""
    dice, rumours = Random(0), pheme_stories(data)
    examples = []
    for decided, story in dice.sample(rumours, count):
        event = story.partition(":")[0]
        same = [text for text, other in rumours if other == story and text != decided]
        others = [text for text, other in rumours if other != story and other.startswith(event)]
        for stance, texts, most in (("asserts", same, each // 4), ("other", others, each)):
            chosen = dice.sample(texts, min(most, len(texts)))
            examples += [Example(text, Claim(decided), stance, story) for text in chosen]
    return examples


def written(name: str) -> list[Example]:
    """The model-written `examples` or `held_out`."""
    examples = []
    for line in Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines():
        kind, _, text = line.partition(" ")
        if kind == "=":
            claim = Claim(*text.split(" | "))
        elif kind in WRITTEN_STANCES:
            examples.append(Example(text, claim, WRITTEN_STANCES[kind], claim.text))
    return examples
