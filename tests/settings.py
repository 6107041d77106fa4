"""The real settings, on a data folder that is thrown away."""

import atexit
import os
import shutil
import tempfile

os.environ["AIOQ_DATA_DIR"] = tempfile.mkdtemp(prefix="aioq-test-")
atexit.register(shutil.rmtree, os.environ["AIOQ_DATA_DIR"], ignore_errors=True)

from aioq_site.settings import *  # noqa: E402, F403
from aioq_site.settings import AIOQ_DATA_DIR, AIOQ_EMBEDDED, AIOQ_SECRET_KEY_PATH, CACHES, DATABASES, SECRET_KEY  # noqa: E402

AIOQ_SECRET_KEY_PATH.write_text(SECRET_KEY)
if AIOQ_EMBEDDED:
    # A file, since threads lock an in-memory database in another way.
    DATABASES["default"]["TEST"] = {"NAME": AIOQ_DATA_DIR / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
CACHES["default"]["KEY_PREFIX"] = AIOQ_DATA_DIR.name
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
