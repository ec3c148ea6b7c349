import csv
from collections import Counter

import pytest

from rumorscope.matching.ratings import finding_of

RATINGS = {
    "false": "Not true|No es cierto|Mostly False|Pants on Fire!|FALSCH|YANLIŞ|Yanlis|谣言|❌ Фейк|"
    "This is false.|False. The photo is from 2011|1 of 5|0 on a scale of 0 to 5",
    "true": "True|Mostly true|Verdadeiro|Doğru|Not a hoax|属实|5 of 5",
    "mixed": "Engañoso|Partly false|Teilweise falsch|Verdadeiro, mas|Not entirely true|Missing context",
    None: "Unproven|Not proven false|No evidence|True or false?|Impossível provar|3 of 5|Pending|",
}


@pytest.mark.parametrize("finding", RATINGS)
def test_ratings_map_to_their_finding(finding):
    assert [rating for rating in RATINGS[finding].split("|") if finding_of(rating) != finding] == []


def test_real_portuguese_ratings(real_data):
    with (real_data / "background/factckbr.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    findings = Counter(finding_of(row["alternativeName"]) for row in rows)
    assert findings == {"false": 948, "true": 120, "mixed": 211, None: 34}
