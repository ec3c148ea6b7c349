MERGE (w:Workspace {key: $key[0]})
SET w.build = $build[0], w.format = $format[0], w.whole = $whole[0];
