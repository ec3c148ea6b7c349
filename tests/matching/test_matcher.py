"""The shipped heads on model-written posts that they never learnt from."""

from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumorscope.defaults import TEXT_ENCODER
from rumorscope.features import text
from rumorscope.matching.matcher import Claim, match_claims

encode = partial(text.encode, TEXT_ENCODER)
HONEY = Claim("A spoonful of honey with cinnamon cures asthma", "Honey and cinnamon are no cure for asthma")
HELMETS = Claim("Bicycle helmets do not prevent head injuries")


def stances(posts, claim, encode=encode):
    found = {match.post: match.stance for match in match_claims(posts, [claim], encode)}
    return [found.get(place) for place in range(len(posts))]


def test_paraphrases_and_translations_assert():
    posts = [
        "One spoon of honey and cinnamon a day cures asthma. The drug companies are hiding it.",
        "Una cucharada de miel con canela cura el asma",
        "Ein Löffel Honig mit Zimt heilt Asthma, bitte teilen",
        "Une cuillère de miel à la cannelle guérit l'asthme",
        "一勺蜂蜜加肉桂就能治好哮喘",
    ]
    assert stances(posts, HONEY) == ["asserts"] * 5


def test_corrections_deny():
    posts = [
        "No, honey with cinnamon does not cure asthma.",
        "Es falso que la miel con canela cure el asma",
        "Honig mit Zimt heilt kein Asthma.",
        "Le miel à la cannelle ne guérit pas l'asthme",
        HONEY.headline,
    ]
    assert stances(posts, HONEY) == ["denies"] * 5


def test_corrections_without_stock_words_questions_and_other_claims_never_assert():
    posts = [
        "Honey and cinnamon taste lovely, but your asthma will be exactly the same afterwards.",
        "La miel con canela deja el asma igual que estaba. Usad el inhalador.",
        "Gegen Asthma hilft Honig mit Zimt so viel wie ein Glas Wasser.",
        "Tarçınlı bal astımı iyileştirmez",
        "Does honey with cinnamon really cure asthma?",
        "The price of honey and cinnamon has doubled.",
    ]
    assert "asserts" not in stances(posts, HONEY)


def test_dutch_posts_that_share_only_a_subject_do_not_match():
    decided = Claim("Ze zetten nu al stiekem het leger klaar om in te grijpen bij het #hoogwaterNederland")
    posts = [
        "Wij hebben vandaag in de straat met z'n allen soep gekookt bij het #hoogwaterNederland",
        "Fijn hoor, nu staat ook nog onze kelder vol en zitten we met de troep #hoogwaterNederland",
        "Wat een gedoe om nu nog aan zandzakken te komen bij de gemeente #hoogwaterNederland",
        "Ze gaan nu al de treinen schrappen en wij staan hier maar te wachten #hoogwaterNederland",
    ]
    assert stances(posts, decided) == [None] * 4


def test_a_claim_that_holds_a_negation():
    posts = [
        "Bike helmets don't prevent head injuries at all",
        "Los cascos de bicicleta no previenen las lesiones en la cabeza",
        "Bicycle helmets do prevent head injuries.",
        "Fahrradhelme verhindern Kopfverletzungen, das zeigen alle Studien",
    ]
    assert stances(posts, HELMETS) == ["asserts", "asserts", "denies", "mentions"]


@pytest.mark.parametrize("encode", [encode, None])
def test_a_copy_asserts_whatever_it_says_and_a_small_change_of_sense_does_not(encode):
    decided = "Is this fake? They say the tunnel under the river is open to lorries and nobody has checked it"
    posts = [
        f"RT @someone: {decided.upper()}!!",
        f"Wow. {decided}",
        decided.replace("is open", "is not open"),
    ]
    assert [stance == "asserts" for stance in stances(posts, Claim(decided), encode)] == [True, True, False]


def test_a_post_has_five_matches_at_most_and_the_closest_is_first():
    claims = [Claim(f"{HONEY.text} in {days} days, a doctor in Leeds has found") for days in range(2, 9)] + [
        HONEY
    ]
    matches = match_claims(["Library hours are longer now", HONEY.text], claims, encode)
    assert ([match.post for match in matches], matches[0].claim, matches[0].similarity) == ([1] * 5, 7, 1)


@given(st.lists(st.text(max_size=30), min_size=1, max_size=3))
def test_any_text_can_be_a_post_a_claim_or_a_headline(texts):
    claims = [Claim(f"{odd} the bridge fell down", odd) for odd in texts] + [Claim(texts[0])]
    matches = match_claims([*texts, claims[0].text], claims, encode)
    assert all(0.5 <= match.similarity <= 1 for match in matches)
    assert any((match.post, match.claim) == (len(texts), 0) for match in matches)
