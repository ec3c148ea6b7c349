"""Telegram's messages as Telethon's `to_json` and `to_dict` write them, with the ids of Desktop's export."""

from collections.abc import Iterator
from typing import Any

from rumorscope.readers.platforms.common import attachments, counts, dig, has, lineage, medium, stand_in
from rumorscope.readers.platforms.telegram import message_id
from rumorscope.readers.rows import Row

PLATFORM = "telegram"


def recognises(item: Any) -> bool:
    listed = dig(item, "messages")
    first = listed[0] if isinstance(listed, list) and listed else item
    return has(first, "_", "id", "peer_id") and first["_"] in ("Message", "MessageService")


def entries(item: Any) -> list[Any]:
    return item.get("messages", [item])


def rows(message: Any) -> Iterator[Row]:
    if message["_"] != "Message":
        return
    chat, forward = _number(message["peer_id"]), message.get("fwd_from")
    content = {"text": message["message"], **attachments(_links(message), _media(message))}
    original = content | _original(forward, content) if forward else {}
    reactions = dig(message, "reactions", "results")
    yield content | {
        "id": message_id(chat, message["id"]),
        **lineage(_replied(message.get("reply_to") or {}, chat), reposted=original.get("id")),
        "user_id": _account(message.get("from_id") or message["peer_id"]),
        "time": message["date"],
        "address": f"https://t.me/c/{chat}/{message['id']}" if "channel_id" in message["peer_id"] else None,
        **counts(
            message.get("forwards"),
            dig(message, "replies", "replies"),
            sum(one["count"] for one in reactions) if reactions else None,
        ),
        "edited_at": message.get("edit_date"),
    }
    if original:
        yield original


def _number(peer: Any) -> int:
    return int(peer.get("channel_id") or peer.get("chat_id") or peer["user_id"])


def _account(peer: Any) -> str:
    """Users and channels are numbered apart."""
    return str(_number(peer)) if "user_id" in peer else f"channel{_number(peer)}"


def _replied(header: Any, chat: Any) -> str | None:
    """A message in a forum's topic that answers nobody names the topic, and has no `reply_to_top_id`."""
    if not header.get("reply_to_msg_id") or (header.get("forum_topic") and not header.get("reply_to_top_id")):
        return None
    peer = header.get("reply_to_peer_id")
    return message_id(_number(peer) if peer else chat, header["reply_to_msg_id"])


def _original(forward: Any, content: Row) -> Row:
    source = forward.get("from_id")
    author = _account(source) if source else forward.get("from_name") or "unknown"
    row = stand_in(author, content["text"], f"{forward['date']} {content['text'] or content['media']}")
    known = (
        {"id": message_id(_number(source), forward["channel_post"])} if forward.get("channel_post") else {}
    )
    return row | known | {"time": forward["date"]}


def _links(message: Any) -> Iterator[str]:
    for entity in message.get("entities") or []:
        if entity["_"] == "MessageEntityUrl":  # offsets count UTF-16 units
            units = message["message"].encode("utf-16-le")[2 * entity["offset"] :][: 2 * entity["length"]]
            typed = units.decode("utf-16-le", "ignore")
            yield typed if "://" in typed else f"https://{typed}"
        elif entity.get("url"):
            yield entity["url"]
    yield dig(message, "media", "webpage", "url") or ""


def _media(message: Any) -> Iterator[Row]:
    if photo := dig(message, "media", "photo", "id"):
        yield medium(photo, "image")
    kind = str(dig(message, "media", "document", "mime_type")).partition("/")[0]
    if kind in ("image", "video"):
        yield medium(message["media"]["document"]["id"], kind)
