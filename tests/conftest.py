import signal

import pytest
from hypothesis import HealthCheck, settings

from rlfast import _core

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and the tests of Ctrl-C would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=_core.supported_levels())
def level(request):
    """Runs a test once at each instruction-set level that this processor has."""
    before = _core.active_level()
    _core.set_active_level(request.param)
    yield request.param
    _core.set_active_level(before)
