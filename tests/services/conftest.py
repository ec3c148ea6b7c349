import pytest

from rumorscope.services import Workspace
from rumorscope.settings import current_settings


@pytest.fixture
def in_process(stores):
    """Each pair of stores in turn, with jobs in this process, which saves starting a worker."""
    with Workspace(current_settings().model_copy(update={"broker_url": None})) as workspace:
        yield workspace
