UNWIND range(0, size($key) - 1) AS n
CREATE (:Story {
    key: $key[n], number: $number[n], title: $title[n], flag: $flag[n], decision: $decision[n],
    found_false: $found_false[n], posts: $posts[n], corrections: $corrections[n], reach: $reach[n],
    first_seen: $first_seen[n], last_seen: $last_seen[n]
});
