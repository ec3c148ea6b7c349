UNWIND range(0, size($key) - 1) AS n
MATCH (i:Interaction {key: $key[n]})
SET i.reach = $reach[n],
    i.valence = $valence[n], i.emotion = $emotion[n], i.stance = $stance[n], i.stage = $stage[n];
