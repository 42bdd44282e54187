"""The product's settings, in a scratch home and with nothing of the developer's own set-up or keys."""

import os
import tempfile

for _name in list(os.environ):
    if _name.startswith(("MEETINGROOM_", "OLLAMA_")) or _name.endswith(("_API_KEY", "_BASE_URL")):
        del os.environ[_name]
_home = tempfile.TemporaryDirectory(prefix="meetingroom-tests-")
os.environ["MEETINGROOM_HOME"] = _home.name

from meetingroom.settings import *  # noqa: E402, F403
from meetingroom.settings import DATABASES  # noqa: E402

# A file, since the engine reaches it from another thread.
DATABASES["default"]["TEST"] = {"NAME": f"{_home.name}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
