"""Readers for published research sets.

A folder's reader has `read(folder, options)` and `parts(folder)`, which lists the children that it reads and
is empty for a folder in another format. A table's reader has `recognises(grid)` and `read(path, grids,
options)`.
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
