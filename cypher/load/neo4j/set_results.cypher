UNWIND range(0, size($key) - 1) AS n
MATCH (news:News {key: $key[n]})
SET news.risk = $risk[n], news.verdict = $verdict[n], news.basis = $basis[n],
    news.priority = $priority[n], news.flag = $flag[n], news.reasons = $reasons[n], news.growth = $growth[n],
    news.reach = $reach[n],
    news.size = $size[n], news.depth = $depth[n], news.breadth = $breadth[n], news.virality = $virality[n],
    news.time_to_peak = $time_to_peak[n], news.peak_hour = $peak_hour[n], news.last_hour = $last_hour[n],
    news.last_age = $last_age[n], news.burst_voices = $burst_voices[n],
    news.burst_synchrony = $burst_synchrony[n];
