import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumorscope.affect import own_words


def own(*texts):
    return pl.DataFrame({"text": texts}).select(own_words(pl.col("text")))["text"].to_list()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("太可怕了//@小明:假的//@小红:转", "太可怕了"),
        ("太可怕了 // @小明 假的", "太可怕了"),
        ("岂有此理[怒]@小明V:[哈哈]", "岂有此理[怒]"),
        ("好玩 /@小明：不好玩", "好玩"),
        ("回复@小明:这是假的//@小明:真的", "这是假的"),
        ("回覆 @小明：不會吧", "不會吧"),
        ("@小明 ：你看看", "你看看"),
        ("@小明，快看 @爱哭的小红", "，快看"),
        ("好活动 地址：http:", "好活动"),
        ("看这里http://t.cn/abc123真的吗", "看这里 真的吗"),
        ("转发微博，希望她平安", "，希望她平安"),
        ("必须转", "必须转"),
        ("@ann @bob_2 no way https://t.co/abc", "no way"),
        (".@ann is this true?", "is this true?"),
        ("@ann.bsky.social hello", "hello"),
        ("Awful RT @news: Two dead", "Awful"),
        ("So sad MT @news Two dead", "So sad"),
        ("SMART @ann move", "SMART move"),
        ("Wow “@news: Two dead http://t.co/abc” unreal", "Wow unreal"),
        ('"@news: Police say "stay in"" Ugh.', "Ugh."),
        ("Wow “@news: Two dead and", "Wow"),
        ("> Cats can fly\n\nThey cannot.", "They cannot."),
        (">_< oh no", ">_< oh no"),
        ('He said "run" at 10:30 @ home', 'He said "run" at 10:30 @ home'),
        ("write to ann@example.com today", "write to today"),
        ("Repost this if you care", "Repost this if you care"),
        ("  two\n\tlines ", "two lines"),
    ],
)
def test_keeps_what_the_author_wrote(text, words):
    assert own(text) == [words]


@pytest.mark.parametrize(
    "text",
    [
        None,
        " \u3000",
        "转发微博。",
        "轉發微博",
        "转发微博//@小明:假的",
        "转发微博(分享自 Weico频道 http:",
        "Repost",
        "REPOST",
        "转",
        "[",
        "//@小明:假的",
        "@小明:假的",
        "回复@小明:",
        "@小明 @小红",
        "推荐@小明 的帖子《震惊！》，大家也来看看吧～",
        "#热门微博# http:",
        "RT @news: Two dead",
        "RT“@news: Two dead”",
        "@ann http://t.co/abc",
        "[deleted]",
    ],
)
def test_is_empty_where_the_author_wrote_nothing(text):
    assert own(text) == [""]


@given(st.text(alphabet="好假的吗abc !?", max_size=20), st.text(max_size=30))
def test_nothing_in_a_chain_reaches_the_words(words, quoted):
    assert own(f"{words}//@小明:{quoted}") == own(words)
