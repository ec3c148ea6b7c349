import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def skip_outside_ci(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def real_data():
    if "RUMORSCOPE_DATA" not in os.environ:
        skip_outside_ci("RUMORSCOPE_DATA does not name the folder of real data sets")
    return Path(os.environ["RUMORSCOPE_DATA"])
