"""Negations, degree adverbs and pronouns, in English and Chinese."""

_FACTORS = {
    -1.0: "not no never none nobody nothing neither nor without cannot can't don't doesn't didn't isn't "
    "aren't wasn't weren't won't wouldn't shouldn't couldn't haven't hasn't ain't dont cant didnt isnt "
    "不 不是 不会 不要 不用 不再 不太 没 没有 别 未 无 非 并非 从不 从未 绝不 毫不",
    2.0: "extremely absolutely utterly totally completely incredibly most "
    "极其 极度 极为 超级 最 无比 万分 绝对",
    1.5: "very so really too deeply highly truly such 很 非常 太 特别 十分 相当 格外 真的 实在 超",
    1.2: "more quite pretty rather 更 更加 比较 挺 越来越",
    0.5: "slightly somewhat barely hardly kinda bit 有点 有些 稍微 略 一点",
}
_PRONOUNS = {
    "first_person": "i me my mine we us our i'm i've we're 我 我们 咱 咱们 俺",
    "second_person": "you your yours you're u 你 你们 您",
    "third_person": "he him his she her they them their 他 她 他们 她们",
}

MODIFIERS = {word: factor for factor, words in _FACTORS.items() for word in words.split()}
FUNCTION_WORDS = {
    "negations": [word for word, factor in MODIFIERS.items() if factor < 0],
    "degrees": [word for word, factor in MODIFIERS.items() if factor > 0],
} | {person: words.split() for person, words in _PRONOUNS.items()}
