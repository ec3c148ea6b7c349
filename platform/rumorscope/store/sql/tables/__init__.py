"""The SQL tables. A test fails when they and `migrations/` differ."""

# ruff: noqa: F403

from rumorscope.store.sql.tables.columns import *
from rumorscope.store.sql.tables.coordination import *
from rumorscope.store.sql.tables.desk import *
from rumorscope.store.sql.tables.erasure import *
from rumorscope.store.sql.tables.links import *
from rumorscope.store.sql.tables.queue import *
from rumorscope.store.sql.tables.ranking import *
from rumorscope.store.sql.tables.record import *
from rumorscope.store.sql.tables.scores import *
from rumorscope.store.sql.tables.search import *
from rumorscope.store.sql.tables.stories import *
from rumorscope.store.sql.tables.watches import *
