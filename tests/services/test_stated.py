"""What the platform says about a post, as it reaches the ranking, `show` and a decision."""

from datetime import timedelta

from rumorscope.services.investigate.detail import show
from rumorscope.services.pipeline.ranking import rank
from rumorscope.services.review.cases import case_of
from rumorscope.services.review.ranked import ranked_cascades, summary
from support import T0, add_review, post, store

CLAIM = "Tap water in Larkford has been poisoned, and ten people have died in hospital"


def counted(id, reposts, hours=2):
    return post(id, text=CLAIM, stated_reposts=reposts, counted_at=T0 + timedelta(hours=hours))


def test_stated_counts_give_reach_and_growth_and_follow_a_later_count(embedded):
    def spread():
        rank(embedded)
        return [
            (row["id"], row["interactions"], row["reach"], row["last_hour"])
            for row in ranked_cascades(embedded)
        ]

    store(embedded, [counted("a", 3), counted("b", 1569), post("b1", "b", 60)])
    assert spread() == [("b", 1, 1569, 784), ("a", 0, 3, 1)]
    assert "counts 1,569 replies and reposts, with 1 " in summary(embedded, "b")["reasons"][-1]["summary"]
    assert show(embedded, "b", within=timedelta(minutes=5))["signals"]["spread"] < 0.1
    assert store(embedded, [counted("a", 9000, hours=2.5)]).updated == 1
    assert spread()[0] == ("a", 0, 9000, 3600)


def test_a_decision_shows_when_the_text_has_changed_since(embedded):
    def changed():
        return show(embedded, "a")["text_changed"], case_of(embedded, "default", "a")["text_changed"]

    store(embedded, [post("a", text=CLAIM)])
    add_review(embedded, "a", "false", "ann")
    store(embedded, [post("a1", "a", 60, text="See https://council.example/water")])
    assert changed() == (False, False)
    assert show(embedded, "a")["interactions"][0]["links"][0]["domain"] == "council.example"
    store(embedded, [post("a", text="The water is safe")])
    assert changed() == (True, True)
    add_review(embedded, "a", "true", "ann")
    assert changed() == (False, False)
