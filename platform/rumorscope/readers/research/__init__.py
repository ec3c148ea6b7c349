"""Published research sets.

A folder's reader has `parts(folder)`, the children that it reads, none unless the folder is its own,
and `read(folder, options)`. A table's reader has `recognises(grid)` and `read(path, grids, options)`.
"""

from types import ModuleType

from rumorscope.readers.research import (
    ced,
    fakeddit,
    fakenewsnet,
    fakenewsnet_folders,
    isot,
    ma_weibo,
    pheme,
    rumoureval,
    twitter_trees,
    weibo21,
)

FOLDERS: dict[str, ModuleType] = {
    "ced": ced,
    "pheme": pheme,
    "pheme-veracity": pheme,
    "twitter-trees": twitter_trees,
    "rumoureval": rumoureval,
    "ma-weibo": ma_weibo,
    "fakenewsnet-folders": fakenewsnet_folders,
}
TABLES: dict[str, ModuleType] = {
    "fakeddit": fakeddit,
    "fakenewsnet": fakenewsnet,
    "isot": isot,
    "weibo21": weibo21,
}
