UNWIND range(0, size($key) - 1) AS n
MATCH (news:News {key: $key[n]})
SET news.risk = $risk[n], news.verdict = $verdict[n], news.basis = $basis[n];
