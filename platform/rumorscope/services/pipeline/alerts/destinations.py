"""Where alerts go: a plain webhook, and any chat or mailbox that Apprise knows. Their URLs are secrets."""

import logging
import re
import urllib.request
from functools import cache
from hashlib import blake2b
from http.client import HTTPException
from urllib.parse import urlsplit

import orjson

from rumorscope.errors import InputError, Unavailable
from rumorscope.services.pipeline.alerts.messages import Message
from rumorscope.settings import Settings
from rumorscope.store.sql import Row

WEBHOOK_SECONDS = 10
WEBHOOK_FIELDS = (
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
)


class Webhook:
    """It takes each alert as JSON, for a program to read."""

    key = "webhook"

    def __init__(self, url: str) -> None:
        if not url.startswith(("http://", "https://")) or "@" in url.split("/")[2]:
            raise InputError(
                "RUMORSCOPE_WEBHOOK_URL must start with http:// or https://, and hold no USER:PASSWORD@"
            )
        self._url, self.name = url, f"The webhook at {urlsplit(url).hostname}"

    def send(self, alert: Row) -> None:
        # Chat services show `text`, and would act on mentions and markup in it. So the post has its own key.
        text = f"Rumorscope: {alert['kind']} alert {alert['id']} in {alert['dataset']}"
        body = orjson.dumps(
            {name: alert.get(name) for name in WEBHOOK_FIELDS} | {"text": text, "post": alert["text"]}
        )
        request = urllib.request.Request(self._url, body, {"Content-Type": "application/json"})
        try:
            urllib.request.build_opener(_NoRedirects).open(request, timeout=WEBHOOK_SECONDS).close()
        except (OSError, HTTPException, ValueError) as error:
            cause = error if isinstance(error, OSError) else type(error).__name__  # the others quote the URL
            raise Unavailable(f"{self.name} did not take an alert: {cause}") from None


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn the POST into a GET, and the alert would count as sent."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class Channel:
    """It takes messages, for people to read."""

    def __init__(self, url: str, number: int) -> None:
        from apprise import Apprise, AppriseAsset  # slow to import

        logging.getLogger("apprise").propagate = False  # its lines may quote a URL
        no_images: Row = dict.fromkeys(("image_url_mask", "image_url_logo", "app_url"), "")
        asset = AppriseAsset(app_id="Rumorscope", app_desc="Rumorscope", http_redirects=False, **no_images)
        self._apprise, self._secret_parts = (
            Apprise(asset=asset),
            re.compile("|".join(map(re.escape, [url, *re.findall(r"[\w%-]{8,}", url)]))),
        )
        if not self._apprise.add(url) or len(self._apprise) != 1:
            raise InputError(
                f"Address {number} of RUMORSCOPE_ALERT_URLS is none that Apprise knows. Give the webhook's "
                "address as Slack, Teams or Discord shows it, or mailtos://USER:PASSWORD@HOST?to=ADDRESS, "
                "with spaces between several."
            )
        service = self._apprise[0]
        self.name = f"{service.service_name} (address {number})"
        self.key = blake2b(service.url(privacy=True).encode(), digest_size=8).hexdigest()
        self._needs_markdown = service.resolve_format("text") == "markdown"

    def send(self, message: Message) -> None:
        linked, between = ("{} [→]({})", "\n\n") if self._needs_markdown else ("{}: {}", "\n")
        body = between.join(linked.format(text, link) if link else text for text, link in message.lines)
        result = self._apprise.notify(
            body, message.title, body_format="markdown" if self._needs_markdown else "text"
        )
        if not result:
            causes = [self._secret_parts.sub("…", entry.message) for entry in result.logs()]
            raise Unavailable(f"{self.name} did not take a message: {causes[0] if causes else 'no answer'}")


def destinations_of(settings: Settings) -> list[Webhook | Channel]:
    """Return those that the settings name. An address that cannot be used is refused."""
    webhooks = [Webhook(settings.webhook_url.get_secret_value())] if settings.webhook_url else []
    return [*webhooks, *_channels(settings.alert_urls.get_secret_value() if settings.alert_urls else "")]


@cache
def _channels(urls: str) -> list[Channel]:
    channels = (Channel(url.strip(","), number) for number, url in enumerate(urls.split(), 1))
    return list({channel.key: channel for channel in channels}.values())
