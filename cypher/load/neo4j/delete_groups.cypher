MATCH (g:CoordinatedGroup) WHERE g.dataset IN $dataset DETACH DELETE g;
