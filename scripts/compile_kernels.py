"""Has Numba compile and cache its functions, by ranking the demo's morning in a scratch workspace."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rumorscope.errors import Unavailable
from rumorscope.services import open_workspace
from rumorscope.services.pipeline.analyze import analyse
from rumorscope.services.pipeline.demo import load_morning
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.settings import Settings

if __name__ == "__main__":
    with TemporaryDirectory() as home, suppress(Unavailable):  # `fetch_encoder` has reported that
        scratch = Settings(home=Path(home), graph_url=None, database_url=None, broker_url=None)
        with open_workspace(scratch) as workspace:
            analyse(workspace, load_morning(workspace).datasets)
            mirror(workspace)
