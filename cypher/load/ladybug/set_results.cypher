LOAD FROM $rows
MATCH (n:News {key: key})
SET n.risk = risk, n.verdict = verdict, n.basis = basis,
    n.priority = priority, n.flag = flag, n.reasons = reasons, n.growth = growth, n.reach = reach,
    n.size = size, n.depth = depth, n.breadth = breadth, n.virality = virality, n.time_to_peak = time_to_peak,
    n.peak_hour = peak_hour, n.last_hour = last_hour, n.last_age = last_age,
    n.burst_voices = burst_voices, n.burst_synchrony = burst_synchrony;
