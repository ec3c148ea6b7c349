"""Column names: the aliases of each field, and the words that hint at a column's role."""

import re
import unicodedata
from collections.abc import Sequence

from rumorscope.readers.options import ReadOptions

_TIMES = """time created_utc created_at unix_timestamp timestamp datetime date_time posted_at post_time
    published_at publish_time create_time created_time creation_time timestamp_utc time_utc tweet_time
    published posted tweet_created_at date post_date publish_date published_date created_date 发布时间 时间"""
_USUAL = {
    "id": "id_str id comment_id reply_id interaction_id tweet_id status_id post_id message_id mid",
    "parent_id": """parent_id in_reply_to_status_id_str in_reply_to_status_id in_reply_to_tweet_id
        in_reply_to_id in_reply_to reply_to_id reply_to_status_id reply_to_tweet_id reply_to_message_id
        reply_to replied_to_id referenced_tweets.replied_to.id parent parent_tweet_id parent_post_id
        parent_comment_id""",
    "repost_of": """repost_of retweet_of retweeted_status_id retweeted_tweet_id retweeted_id retweet_id
        retweet_tweet_id retweet_status_id referenced_tweets.retweeted.id""",
    "quote_of": "quote_of quoted_status_id quoted_tweet_id quoted_id referenced_tweets.quoted.id",
    "news_id": """news_id root_id conversation_id thread_id cascade_id submission_id link_id source_tweet_id
        article_id story_id thread cascade root nested_in""",
    "user_id": """user_id user_id_str author_id uid account_id from_id sender_id user author username
        screen_name user_screen_name author_name handle account sender 用户id""",
    "time": f"{_TIMES} created",
    "date": f"date {_TIMES} day",
    "text": "text full_text content body tweet_text tweet message comment comment_text selftext 内容 正文"
    " raw_content",
    "kind": "kind interaction_type tweet_type type",
    "title": "title headline 标题",
    "label": "label veracity class verdict 标签",
    "event": "event topic",
    "domain": "domain category",
    "url": "url link permalink news_url",
    "valence": "valence",
    "stance": "stance",
}
_PROFILE = {
    "name": "screen_name user_screen_name username author_name display_name handle name 用户昵称",
    "followers": "followers followers_count follower_count followers_at_posting",
    "following": "following following_count friends_count friends",
    "posts": "posts statuses_count post_count tweet_count user_tweets",
    "verified": "verified is_verified",
    "verified_type": "verified_type",
    "created": "user_created_at account_created_at author_created_at page_created created",
}
# Left out of `KNOWN`: these names do not show that a row is a header, or that a list holds posts.
_DETAILS = {
    "references": "referenced_tweets",
    "forwarded_from": "forwarded_from forward_from fwd_from",
    "is_repost": "is_repost is_retweet is_rt is_reblog is_share is_forward retweet repost",
    "links": "links urls expanded_urls expanded_url entities.urls outlinks final_link link_attachment.link"
    " 头条文章url",
    "media": "media media_urls media_url images image_urls image_url photos videos video_url attachments"
    " 微博图片url 原始图片url",
    "address": "address post_url tweet_url status_url post_link permalink web_url",
    "language": "language lang",
    "stated_reposts": """stated_reposts repost_count retweet_count reblogs_count share_count reposts_count
        retweets_count shares_count reposts retweets shares forwards 转发数""",
    "stated_replies": """stated_replies reply_count replies_count comment_count comments_count num_comments
        replies comments 评论数""",
    "stated_likes": """stated_likes like_count likes_count favorite_count favourites_count attitudes_count
        likes upvotes 点赞数""",
    "counted_at": "counted_at retrieved_at retrieved_on collected_at collection_time __twarc.retrieved_at",
    "edited_at": "edited_at edit_date edited",
    "deleted": "deleted is_deleted",
    "version_of": "version_of",
}
# Tools whose names mean something else elsewhere. Each applies where a table has all of its columns.
LAYOUTS = (
    {"id": "content_id", "repost_of": "object_id", "time": "timestamp_share"},  # CooRTweet
    {"url": "link", "address": "url"},  # CrowdTangle and others
)

# Words in a column's name that decide its role where the values are ambiguous.
_HINTS = {
    "id": r"^((post|tweet|story|item|reply|comment|msg|message|status|content|note|video|微博|评论) ?)?"
    r"(c?id|ref( no)?|reference|key|uri|编号)$",
    "repost_of": r"retweet|repost|reblog|reshare|forward|\b(rt|fwd|shared?)\b|转发|[源原]微博",
    "quote_of": r"quot",
    "news_id": r"thread|conversation|\b(root|top)\b",
    "parent_id": r"repl[iy]|answer|parent|respon|^to\b|antwort|respuesta|répon|ответ|回复|父",
    "account": r"user|author|account|owner|screen ?name|nick|handle|profile|\b(page|channel)\b"
    r"|用户|作者|昵称",
    "user_id": r"^(who|by|from|poster|sender|creator|commenter|person|writer)\b|\b(posted|written|sent) by\b"
    r"|\baut(o|eu)r|usu[aá]ri|utilisateur|nutzer|verfasser|автор",
    "mention": r"mention|tagged|original|艾特|[源原]",
    "count": r"\b(count|num|total|likes|views|score|votes)\b|数$",
    "text": r"text|content|body|message|caption|said|wording|claim|^(post|tweet|story)$|正文|内容"
    r"|текст|mensa[gj]e|nachricht|beitrag",
    "remark": r"\b(not[ae]s?|notiz\w*|remarks?|bio|location|alt|translat\w+|reason|type)\b|备注"
    r"|(user|author|account) description",
    "biography": r"description|about|summary|name|简介",
    "time": r"\b(post|publish|creat|sent|written)|发布",
    "when": r"\b(date|day|when|seen|time)",
    "other_time": r"collect|retriev|scrap|fetch|crawl|import|updat|edit|modif|check|review|join|expir|采集",
}
HINTS = {role: re.compile(pattern) for role, pattern in _HINTS.items()}

KIND_WORDS = {
    **dict.fromkeys(["reply", "replied", "replied to", "comment", "response", "answer", "评论"], "reply"),
    **dict.fromkeys(["repost", "reposted", "retweet", "retweeted", "rt", "reblog", "boost"], "repost"),
    **dict.fromkeys(["share", "shared", "reshare", "forward", "forwarded", "转发"], "repost"),
    **dict.fromkeys(["quote", "quoted", "quote tweet", "quote post"], "quote"),
    **dict.fromkeys(["like", "liked", "favorite", "favourite", "点赞"], "like"),
    **dict.fromkeys(["post", "root", "news", "original", "source", "tweet", "submission", "原创", ""]),
}


def key(name: str) -> str:
    """Normalise a column name, so that `Parent ID`, `parentId` and `parent_id` are equal."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name[:200]).casefold())


def words(name: str) -> str:
    """Split a column name into lower-case words, to match against `HINTS`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]))).casefold()


def _keys(usual: dict[str, str], *prefixes: str) -> dict[str, list[str]]:
    return {
        field: [prefix + key(name) for prefix in ("", *prefixes) for name in names.split()]
        for field, names in usual.items()
    }


_MAIN = _keys(_USUAL) | _keys(_PROFILE, "user", "author", "account", "authorpublicmetrics")
ALIASES = _MAIN | _keys(_DETAILS, "publicmetrics", "statistics", "stats")
KNOWN = {alias for aliases in _MAIN.values() for alias in aliases}
# A cell that only a post would have: a date with its time, or a long number.
POST_CELL = re.compile(r"^\s*(\d{9,}|[\d./-]{8,10}[T ]\d\d?:\d\d.*)\s*$")


def familiarity(options: ReadOptions, names: Sequence[str]) -> int:
    """Count the known column names in a possible header row.

    A row with a date or a long number, and under three known names, is data and scores 0.
    """
    given = {key(name) for name in (*options.columns.values(), *options.remembered.values()) if name}
    known = len({key(name) for name in names[:200]} & (KNOWN | given))
    return 0 if known < 3 and any(map(POST_CELL.match, names[:200])) else known
