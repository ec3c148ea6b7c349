"""Telegram Desktop's JSON export, of one chat or of all. Each chat numbers its messages from 1."""

import re
from collections.abc import Iterator
from typing import Any

from rumorscope.readers.platforms.common import dig, has, links
from rumorscope.readers.rows import Row

PLATFORM = "telegram"


def recognises(item: Any) -> bool:
    return has(item, "type", "id", "messages") or has(dig(item, "chats"), "list")


def entries(item: Any) -> Iterator[Any]:
    chats = [chat for name in ("chats", "left_chats") for chat in dig(item, name, "list") or []]
    for chat in chats or [item]:
        yield from (message | {"chat": chat["id"]} for message in chat["messages"])


def rows(message: Any) -> Iterator[Row]:
    if message["type"] == "service":
        return
    text, replied = message["text"], message.get("reply_to_message_id")
    replied_chat = re.sub(r"^[a-z]+", "", str(message.get("reply_to_peer_id", message["chat"])))
    yield {
        "id": f"{message['chat']}-{message['id']}",
        **links(replied and f"{replied_chat}-{replied}"),
        "user_id": message.get("from_id"),
        "time": message.get("date_unixtime") or message["date"],  # older exports have only local time
        "text": "".join(part if isinstance(part, str) else part["text"] for part in text),
        "name": message.get("from"),
    }
