"""Every setting. docs/deploying.md describes those that come from the environment."""

from datetime import timedelta
from pathlib import Path
from typing import Any

from csp.constants import NONE, SELF

from aioq_site import environment
from aioq_site.environment import env, text

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside this package.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

# The deployment

AIOQ_DATA_DIR = environment.data_dir()
AIOQ_PUBLIC_URL_IS_SET = bool(environment.public_url())
AIOQ_PUBLIC_URL = environment.public_url() or "http://127.0.0.1:8000"
AIOQ_ISSUER_NAME = text("AIOQ_ISSUER_NAME", "aioq registry")
AIOQ_TRUSTED_PROXIES = environment.trusted_proxies()
AIOQ_RATE_LIMIT = environment.rate("AIOQ_RATE_LIMIT", "10/10m")
AIOQ_SIGNING_KEYS = text("AIOQ_SIGNING_KEYS")
AIOQ_SIGNING_KEYS_DIR = Path(text("AIOQ_SIGNING_KEYS_DIR") or AIOQ_DATA_DIR / "keys")
AIOQ_FIREBASE_PROJECT_ID = text("AIOQ_FIREBASE_PROJECT_ID")
AIOQ_FIREBASE_JWKS_URL = text(
    "AIOQ_FIREBASE_JWKS_URL",
    "https://www.googleapis.com/service_accounts/v1/jwk/securetoken@system.gserviceaccount.com",
)
REDIS_URL = text("REDIS_URL")
DEBUG = env.bool("AIOQ_DEBUG", False)
SECRET_KEY = environment.secret_key(AIOQ_DATA_DIR)

# Django

INSTALLED_APPS = [
    "aioq_site",
    "evaluation",
    "itembank",
    "registry",
    "operators",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "import_export",
]
MIDDLEWARE = [
    "aioq_site.middleware.edge",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "aioq_site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
# Served from where they are installed, so that there is no collectstatic step.
WHITENOISE_USE_FINDERS = True
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

# Storage

DATABASES: dict[str, dict[str, Any]]
if _database_url := text("DATABASE_URL"):
    DATABASES = {"default": env.db_url_config(_database_url)}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": AIOQ_DATA_DIR / "aioq.sqlite3"}}
AIOQ_EMBEDDED = DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3"
if AIOQ_EMBEDDED:
    DATABASES["default"]["CONN_MAX_AGE"] = None
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction fails at once when it meets a writer; an immediate one waits.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 3,
        "pool": {"min_size": 1, "max_size": 8, "timeout": 3},
        **DATABASES["default"].get("OPTIONS", {}),
    }

CACHES: dict[str, dict[str, Any]]
if REDIS_URL:
    CACHES = {
        "default": {
            "BACKEND": "django.core.cache.backends.redis.RedisCache",
            "LOCATION": REDIS_URL,
            "OPTIONS": {"socket_connect_timeout": 2, "socket_timeout": 2},
        }
    }
else:
    # The default of 300 entries would forget the allowances of a few hundred clients.
    CACHES = {
        "default": {
            "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
            "OPTIONS": {"MAX_ENTRIES": 100_000},
        }
    }

# Security

_HTTPS = AIOQ_PUBLIC_URL.startswith("https:")
ALLOWED_HOSTS = environment.allowed_hosts(AIOQ_PUBLIC_URL)
CSRF_TRUSTED_ORIGINS = environment.trusted_origins(AIOQ_PUBLIC_URL)
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _HTTPS
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 1024 * 1024
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF],
        "img-src": [SELF],
        "connect-src": [SELF],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

# Accounts and mail

AUTH_USER_MODEL = "operators.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_REDIRECT_URL = "/me/certifications"
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "mandatory"
vars().update(env.email_url_config(text("EMAIL_URL", "consolemail://")))
EMAIL_TIMEOUT = 10

# The API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["aioq_site.json_bodies.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["aioq_site.json_bodies.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "aioq_site.json_bodies.AlwaysJSON",
    "DEFAULT_THROTTLE_CLASSES": ["aioq_site.rate_limits.Throttle"],
    "DEFAULT_SCHEMA_CLASS": "aioq_site.openapi.Schema",
    "EXCEPTION_HANDLER": "aioq_site.errors.api_error",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "aioq",
    "DESCRIPTION": "Measure a model, and read and check signed score reports. A report is not a certificate.",
    "VERSION": "v2-draft",
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_REQUEST": True,
    "APPEND_COMPONENTS": {
        "securitySchemes": {
            "bearer": {
                "type": "http",
                "scheme": "bearer",
                "description": "From /me/keys, or a Firebase ID token.",
            }
        }
    },
    "POSTPROCESSING_HOOKS": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

# Periodic work. Each task decides from the database what is due, so a restart loses nothing.

CELERY_BROKER_URL = REDIS_URL or "memory://"
CELERY_TASK_ALWAYS_EAGER = not REDIS_URL
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_ACKS_LATE = True
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": timedelta(minutes=10)}
    for task in (
        "registry.tasks.mark_outdated",
        "evaluation.tasks.rotate_pools",
        "evaluation.tasks.update_statistics",
        "evaluation.tasks.forget_addresses",
    )
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}

from aioq_site.settings_admin import *  # noqa: E402, F403
from aioq_site.settings_pages import *  # noqa: E402, F403
