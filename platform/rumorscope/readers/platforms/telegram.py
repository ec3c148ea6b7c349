"""Telegram Desktop's JSON export, of one chat or of all. Each chat numbers its messages from 1."""

import re
from collections.abc import Iterator
from typing import Any

from rumorscope.readers.platforms.common import attachments, counts, dig, has, lineage, medium, stand_in
from rumorscope.readers.rows import Row

PLATFORM = "telegram"
LEFT_OUT = "(File "  # stands where the export leaves a file out
# What a forward has in common with its original, beside its words.
FILE_MARKS = ("file_name", "file_size", "photo_file_size", "width", "height", "duration_seconds")


def recognises(item: Any) -> bool:
    return has(item, "type", "id", "messages") or has(dig(item, "chats"), "list")


def entries(item: Any) -> Iterator[Any]:
    """Each message, with its chat and, for a forward, the original if the export has it."""
    chats = [chat for name in ("chats", "left_chats") for chat in dig(item, name, "list") or []] or [item]
    messages = [(chat, message) for chat in chats for message in chat["messages"]]
    # A message in a forum's topic is written as a reply to the notice that opened the topic.
    notices = {(chat["id"], one.get("id")) for chat, one in messages if dig(one, "type") == "service"}
    sources = {_source(message) for _, message in messages} - {None}
    originals = {
        (author, _content(message)): message_id(chat["id"], message["id"])
        for chat, message in reversed(messages)
        for author in (message.get("from_id"), message.get("from"))
        if author in sources and "forwarded_from" not in message
    }
    for chat, message in messages:
        source = _source(message)
        is_in_topic = (chat["id"], message.get("reply_to_message_id")) in notices
        yield message | {
            "chat": chat["id"],
            "chat_type": chat.get("type"),
            "original": source and originals.get((source, _content(message))),
            "opens_thread": is_in_topic and "reply_to_peer_id" not in message,
        }


def rows(message: Any) -> Iterator[Row]:
    if message["type"] in ("service", "unsupported"):
        return
    replied = None if message["opens_thread"] else message.get("reply_to_message_id")
    replied_chat = re.sub(r"^[a-z]+", "", str(message.get("reply_to_peer_id", message["chat"])))
    reactions = message.get("reactions")
    content = {"text": _text(message), **attachments(_links(message), _media(message))}
    original = {"id": message["original"]}
    if is_absent := _source(message) and not message["original"]:
        original = content | stand_in(_source(message), _text(message), _content(message))
    has_address = str(message["chat_type"]).endswith(("channel", "supergroup"))
    yield content | {
        "id": message_id(message["chat"], message["id"]),
        **lineage(replied and message_id(replied_chat, replied), reposted=original["id"]),
        "user_id": message.get("from_id"),
        "time": message.get("date_unixtime") or message["date"],  # older exports have only local time
        "address": f"https://t.me/c/{message['chat']}/{message['id']}" if has_address else None,
        **counts(likes=sum(one["count"] for one in reactions) if reactions else None),
        "edited_at": message.get("edited_unixtime") or message.get("edited"),
        "name": message.get("from"),
    }
    if is_absent:
        yield original | {"name": message["forwarded_from"]}


def message_id(chat: Any, number: Any) -> str:
    """A file that has been through pandas has 7.0 for 7."""
    return "-".join(str(part).removesuffix(".0") for part in (chat, number))


def _source(message: Any) -> Any:
    """Whom a forward comes from. Older exports give only a name, and a deleted account has none."""
    if "forwarded_from" not in message:
        return None
    return message.get("forwarded_from_id") or message["forwarded_from"] or "unknown"


def _content(message: Any) -> str:
    return _text(message) or repr([message.get(mark) for mark in FILE_MARKS])


def _text(message: Any) -> str:
    blocks = dig(message, "rich_message", "blocks")
    return "\n".join(filter(None, map(_flat, blocks))) if blocks else _flat(message.get("text"))


def _flat(part: Any) -> str:
    """Formatted text nests: a part is a string, a list of parts, or an object that holds some."""
    if isinstance(part, list):
        return "".join(map(_flat, part))
    if isinstance(part, dict):
        lines = (_flat(one) for name in ("blocks", "items") for one in part.get(name) or [])
        return "\n".join(filter(None, (_flat(part.get("text")), _flat(part.get("caption")), *lines)))
    return part or ""


def _links(part: Any) -> Iterator[str]:
    """Those behind words, and those typed without `https://`."""
    if isinstance(part, dict):
        if isinstance(href := part.get("href"), str):
            yield href
        elif part.get("type") == "link" and "://" not in (typed := _flat(part)):
            yield f"https://{typed}"
    if isinstance(part, dict | list):
        for inner in part.values() if isinstance(part, dict) else part:
            yield from _links(inner)


def _media(message: Any) -> Iterator[Row]:
    is_video = str(message.get("mime_type")).startswith("video/")
    for name, kind in {"photo": "image", **({"file": "video"} if is_video else {})}.items():
        if path := message.get(name):
            yield medium(message.get("file_name") if path.startswith(LEFT_OUT) else path, kind)
