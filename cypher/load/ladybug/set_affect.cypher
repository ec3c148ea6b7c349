LOAD FROM $rows
MATCH (i:Interaction {key: key})
SET i.valence = valence, i.emotion = emotion, i.stance = stance, i.stage = stage;
