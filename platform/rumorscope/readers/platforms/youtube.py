"""YouTube's videos and comments, from yt-dlp, youtube-comment-downloader and the Data API."""

import html
import re
from collections.abc import Iterator
from typing import Any

from rumorscope.readers.platforms.common import counts, dig, has, lineage, medium
from rumorscope.readers.rows import Row

PLATFORM = "youtube"
API_KINDS = ("youtube#comment", "youtube#video")  # threads and list responses start with these too


def recognises(item: Any) -> bool:
    comments = dig(item, "comments")
    first = comments[0] if isinstance(comments, list) and comments else item
    return (
        str(dig(item, "kind")).startswith(API_KINDS)
        or has(first, "cid", "text", "channel", "votes")
        or (has(item, "id", "title") and str(item.get("extractor")).startswith("youtube"))
        or (has(item, "id", "title") and "extractor" not in item and dig(first, "parent") == "root")
    )


def entries(item: Any) -> Iterator[Any]:
    if "kind" in item:
        for resource in item.get("items", [item]):
            if top := dig(resource, "snippet", "topLevelComment"):
                about = resource["snippet"]
                yield top | {"video": about.get("videoId"), "reply_count": about.get("totalReplyCount")}
                yield from dig(resource, "replies", "comments") or []
            else:
                yield resource
    elif "entries" in item:  # a playlist or a channel
        yield from (entry for video in item["entries"] if video for entry in entries(video))
    elif "title" in item:
        yield {name: value for name, value in item.items() if name != "comments"}
        yield from (
            one | {"video": item["id"], "epoch": item.get("epoch")} for one in item.get("comments") or []
        )
    else:
        yield from item.get("comments", [item])


def rows(entry: Any) -> Iterator[Row]:
    if "snippet" in entry:
        yield _api_video(entry) if entry.get("kind") == "youtube#video" else _api_comment(entry)
    elif "cid" in entry:
        yield _downloaded_comment(entry)
    else:
        yield _ytdlp_video(entry) if "title" in entry else _ytdlp_comment(entry)


def _video(video: str, title: Any, description: Any) -> Row:
    address = f"https://www.youtube.com/watch?v={video}"
    return {
        "id": video,
        "title": title,
        "text": description,
        "address": address,
        "media": [medium(address, "video")],
    }


def _comment(comment: str, parent: Any, video: Any) -> Row:
    address = video and f"https://www.youtube.com/watch?v={video}&lc={comment}"
    return {"id": comment, **lineage(parent or video, video), "address": address}


def _ytdlp_video(video: Any) -> Row:
    return _video(video["id"], video["title"], video.get("description")) | {
        "user_id": video.get("channel_id") or video.get("uploader_id"),
        "time": video.get("timestamp") or video.get("upload_date"),
        "language": video.get("language"),
        **counts(None, video.get("comment_count"), video.get("like_count")),
        "counted_at": video.get("epoch"),
        "name": video.get("uploader_id") or video.get("uploader"),
        "followers": video.get("channel_follower_count"),
    }


def _ytdlp_comment(comment: Any) -> Row:
    parent = None if comment["parent"] == "root" else comment["parent"]
    return _comment(comment["id"], parent, comment["video"]) | {
        "user_id": comment.get("author_id"),
        "time": comment.get("timestamp"),
        "text": comment["text"],
        **counts(likes=comment.get("like_count")),
        "counted_at": comment["epoch"],
        "name": comment.get("author"),
    }


def _downloaded_comment(comment: Any) -> Row:
    """A reply's id is its parent's, a dot, and its own. The file does not name the video."""
    return _comment(comment["cid"], comment["cid"].rpartition(".")[0], None) | {
        "user_id": comment["channel"],
        "time": comment.get("time_parsed") or comment["time"],
        "text": comment["text"],
        **counts(None, comment.get("replies"), comment["votes"]),
        "name": comment.get("author"),
    }


def _api_video(video: Any) -> Row:
    snippet, statistics = video["snippet"], video.get("statistics") or {}
    return _video(video["id"], snippet["title"], snippet.get("description")) | {
        "user_id": snippet["channelId"],
        "time": snippet["publishedAt"],
        "language": snippet.get("defaultLanguage"),
        **counts(None, statistics.get("commentCount"), statistics.get("likeCount")),
        "name": snippet.get("channelTitle"),
    }


def _api_comment(comment: Any) -> Row:
    snippet = comment["snippet"]
    shown = re.sub(r"<[^<>]*>", "", snippet.get("textDisplay", "").replace("<br>", "\n"))
    return _comment(
        comment["id"], snippet.get("parentId"), snippet.get("videoId") or comment.get("video")
    ) | {
        "user_id": dig(snippet, "authorChannelId", "value"),
        "time": snippet["publishedAt"],
        "text": snippet.get("textOriginal") or html.unescape(shown),
        **counts(None, comment.get("reply_count"), snippet.get("likeCount")),
        "edited_at": snippet.get("updatedAt") if snippet.get("updatedAt") != snippet["publishedAt"] else None,
        "name": snippet.get("authorDisplayName"),
    }
