LOAD FROM $rows
MATCH (i:Interaction {key: key})
SET i.reach = reach, i.valence = valence, i.emotion = emotion, i.stance = stance, i.stage = stage;
