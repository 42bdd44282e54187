import os

import pytest


def missing(reason):
    """Skips a test whose program, service or download is not here. In CI that is a failure."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
