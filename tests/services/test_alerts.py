import json
import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from email import message_from_string
from email.policy import default
from unittest.mock import Mock, patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

from chat import ChatStandIn
from rumorscope.errors import Unavailable
from rumorscope.services.admin.erasure import forget_cascades
from rumorscope.services.claims.stories import review
from rumorscope.services.pipeline.alerts import (
    deliver_alerts,
    delivery,
    delivery_states,
    list_alerts,
    raise_alerts,
)
from rumorscope.services.pipeline.alerts.destinations import Channel
from rumorscope.services.pipeline.alerts.messages import inert, of_alert
from rumorscope.services.pipeline.scoring import score
from rumorscope.services.review.ranked import summary
from rumorscope.settings import Settings
from support import add_review, post, store

HOAX = "The Larkford dam has burst and police are evacuating the town"
HOUR = 3600
LOUD = "<!channel> @everyone <@123> <at>ana</at> [bank](https://evil.example) **now** _x_ <b>&amp;"
SERVICES = {
    "slack": "https://hooks.slack.com/services/T00000000/B00000000/abcdefghijklmnopqrstuvwx",
    "discord": f"https://discord.com/api/webhooks/123456789012345678/{'a' * 68}",
    "teams": "https://prod-1.westeurope.logic.azure.com:443/workflows/abc123/triggers/manual/paths/invoke"
    "?api-version=2016-06-01&sp=x&sv=1.0&sig=abcdef",
    "mail": "mailtos://desk:password@mail.example?to=ana@desk.example",
}


def arrive(workspace, *rows):
    """Return the alerts that these posts raise."""
    store(workspace, list(rows))
    score(workspace)
    return [(one["news_id"], one["kind"]) for one in list_alerts(workspace, raise_alerts(workspace))]


def copy(name, hours):
    return post(name, at=hours * HOUR, text=HOAX)


def watch_for(workspace, words, *chats):
    workspace.settings.alert_words = words
    workspace.settings.alert_urls = SecretStr(" ".join(chat.url for chat in chats))


def test_an_alert_that_a_host_with_no_addresses_raises_is_sent_by_the_scheduler(embedded):
    with ChatStandIn() as chat:
        watch_for(embedded, "dam", chat)
        raise_alerts(embedded)
        watch_for(embedded, "dam")
        assert arrive(embedded, copy("first", 0)) == [("first", "word")]
        watch_for(embedded, "dam", chat)
        assert [state["waiting"] for state in delivery_states(embedded)] == [1]


def test_a_story_alerts_once_and_again_after_a_quiet_day(workspace):
    arrive(workspace, copy("first", 0))
    add_review(workspace, "first", "false", "ana")
    assert arrive(workspace, copy("a", 1), copy("b", 2)) == [("b", "repeat")]
    forget_cascades(workspace, ["b"])
    assert arrive(workspace, copy("c", 20), post("reply", "c", 40 * HOUR)) == []
    assert arrive(workspace, copy("d", 60)) == []
    assert arrive(workspace, copy("e", 85)) == [("e", "repeat")]
    assert arrive(workspace, copy("f", 86), copy("found-late", -100)) == []


@pytest.mark.parametrize(("decision", "raised"), [("false", [("later", "repeat")]), ("true", [])])
def test_a_decided_story_alerts_for_the_first_post_that_joins_it(embedded, decision, raised):
    arrive(embedded, copy("ticked", 0), copy("unticked", 1))
    review.decide(embedded, summary(embedded, "ticked")["story"], "ana", 0, decision, [("default", "ticked")])
    assert arrive(embedded, post("reply", "unticked", 2 * HOUR)) == []
    assert arrive(embedded, copy("later", 3)) == raised
    assert arrive(embedded, copy("still-later", 4)) == []


def test_a_watched_word_is_whole_in_any_case_and_hides_no_stronger_alert(embedded):
    watch_for(embedded, "LÁRKFORD dam, tax")
    assert arrive(embedded, copy("a", 0), post("other", text="Taxis in Larkford are on strike")) == [
        ("a", "word")
    ]
    assert list_alerts(embedded)[0]["reasons"][0]["summary"] == "It has the watched word “LÁRKFORD dam”."
    assert arrive(embedded, copy("b", 1)) == []
    add_review(embedded, "a", "false", "ana")
    assert [kind for _, kind in arrive(embedded, copy("c", 2))] == ["repeat"]


def test_a_destination_that_fails_delays_and_doubles_no_other(embedded):
    with ChatStandIn(500, 429, 302) as failing, ChatStandIn() as chat, ChatStandIn() as hook:
        watch_for(embedded, "dam", failing, chat)
        embedded.settings.webhook_url, embedded.settings.public_url = (
            SecretStr(hook.webhook),
            "https://desk.example",
        )
        arrive(embedded, copy("a", 0))
        for _ in range(3):
            with pytest.raises(Unavailable, match=r"\(address 1\) did not take") as failure:
                deliver_alerts(embedded)
        assert "secret-token" not in str([failure.value, states := delivery_states(embedded)])
        assert [state["waiting"] for state in states] == [0, 1, 0]
        for seconds, count in ((-60, 0), (600, 1)):  # it is given a pause by now
            with (
                patch.object(delivery, "now", lambda s=seconds: datetime.now(UTC) + timedelta(seconds=s)),
                suppress(Unavailable),
            ):
                deliver_alerts(embedded)
            assert len(failing.received) == count
    assert failing.received == chat.received
    assert chat.received[0]["text"].splitlines() == [
        "A post has a watched word",
        f"“{HOAX}”",
        "• It has the watched word “dam”.",
        "• It makes a claim that could be checked.",
        "Open it: https://desk.example/story?id=1",
    ]
    assert [set(body) for body in hook.received] == [
        {
            "id",
            "created_at",
            "kind",
            "dataset",
            "news_id",
            "risk",
            "verdict",
            "priority",
            "flag",
            "reasons",
            "post",
            "text",
        }
    ]


def test_many_alerts_are_one_message_and_the_digest_comes_once_a_day(embedded):
    claims = ["A wolf is loose", "Rents doubled", "The mayor resigned", "Buses are free", "Fish died", HOAX]
    with ChatStandIn() as chat:
        watch_for(embedded, "wolf,rents,mayor,buses,fish,dam", chat)
        embedded.settings.digest_at = time(0)
        arrive(embedded, *(post(f"p{number}", text=text) for number, text in enumerate(claims)))
        noon = datetime.now(UTC).replace(hour=12)
        for hours in (0, 1, 24):
            with patch.object(delivery, "now", lambda h=hours: noon + timedelta(hours=h)):
                deliver_alerts(embedded)
    texts = [body["text"] for body in chat.received]
    assert [text.splitlines()[0] for text in texts] == ["6 new alerts", *["The day in Rumorscope"] * 2]
    assert "6 posts came or grew, with 6 alerts" in texts[1]
    assert f"Claim: “{HOAX}”" in texts[1]


@pytest.mark.parametrize("service", SERVICES)
def test_each_service_gets_the_words_with_no_mention_markup_or_foreign_link(service):
    alert = {"kind": "repeat", "text": f"Dam {LOUD}", "story": 7, "news_id": "a", "synthetic": False}
    message = of_alert(Settings(), alert | {"reasons": [{"summary": f"One says: {LOUD}"}]})
    answer = Mock(status_code=200, content=b"ok", text="ok", headers={})
    with patch("requests.Session.request", return_value=answer) as request, patch("smtplib.SMTP") as smtp:
        smtp.return_value.sendmail.return_value = {}
        Channel(SERVICES[service], 1).send(message)
    if service == "mail":
        sent = message_from_string(smtp.return_value.sendmail.call_args.args[2], policy=default).get_content()
    else:
        sent = str(json.loads(request.call_args.kwargs["data"]))
    assert all(part in sent for part in ("“Dam ‹!channel›", "One says", "http://127.0.0.1:8050/story?id=7"))
    assert not re.search(r"@|<|\*|\[bank|evil\.example", sent)


@given(st.text(alphabet="a1@<>[]()*_`\\:/. \n\x1b\u202e"))
def test_no_text_keeps_a_mention_a_link_or_a_second_line(text):
    assert not re.search(r"[@<>\[\]*`\\\n\x1b\u202e]|://|\w\.aa", inert(text, 100))


def test_the_command_tests_each_destination_and_names_a_bad_address(cli, monkeypatch):
    assert "nowhere to go" in cli("alerts", "--test").err
    with ChatStandIn() as chat, ChatStandIn(404) as hook:
        monkeypatch.setenv("RUMORSCOPE_ALERT_URLS", chat.url)
        monkeypatch.setenv("RUMORSCOPE_WEBHOOK_URL", hook.webhook)
        printed = cli("alerts", "--test")
    assert (printed.code, len(chat.received)) == (1, 1)
    assert all(part in printed.out for part in ("HTTP Error 404", "Mattermost (address 1) took the test."))
    monkeypatch.setenv("RUMORSCOPE_ALERT_URLS", f"{chat.url} slak://secret-token")
    refusal = cli("alerts", "--test").err
    assert ("Address 2 of" in refusal, "secret-token" in refusal) == (True, False)
