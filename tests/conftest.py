import multiprocessing
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_addoption(parser):
    parser.addoption("--start-method", help="how multiprocessing starts processes, such as spawn")


def pytest_configure(config):
    if method := config.getoption("--start-method"):
        multiprocessing.set_start_method(method, force=True)


@pytest.fixture(autouse=True)
def seeded():
    """What a test draws without a seed must not depend on the tests that its worker ran before."""
    random.seed(0)
    np.random.seed(0)


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's grammars, tables and data sets."""
    if not SHARED.is_dir():
        pytest.skip("needs the reference material in ../shared")
    return SHARED


@pytest.fixture
def real_data(shared, monkeypatch):
    """Let the bundled problems find their data sets without a download."""
    monkeypatch.setenv("DEAPX_DATA", str(shared / "data"))
    monkeypatch.setattr(
        "deapx.data.remote.RemoteFile._download", lambda file, *_: pytest.fail(f"{file.path} is not there")
    )
    return shared / "data"
