"""Every setting. docs/deploying.md describes those that come from the environment."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from csp.constants import NONE, SELF

from aioq_site.configuration import environment, logs, service_urls
from aioq_site.configuration.environment import text

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside this package.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

# The deployment

AIOQ_DATA_DIR = environment.folder("AIOQ_DATA_DIR", "aioq-data")
AIOQ_LOCATION_IS_SET = bool(text("AIOQ_DATA_DIR") or text("DATABASE_URL"))
AIOQ_PUBLIC_URL_IS_SET = bool(environment.public_url())
AIOQ_PUBLIC_URL = environment.public_url() or "http://127.0.0.1:8000"
AIOQ_ISSUER_NAME = text("AIOQ_ISSUER_NAME", "aioq registry")
AIOQ_TRUSTED_PROXIES = environment.number("AIOQ_TRUSTED_PROXIES", "the number of proxies in front", 0)
AIOQ_RATE_LIMIT = environment.rate("AIOQ_RATE_LIMIT", "10/10m")
AIOQ_READ_RATE_LIMIT = environment.rate("AIOQ_READ_RATE_LIMIT", "120/10m")
AIOQ_DATABASE_TIMEOUT = environment.number("AIOQ_DATABASE_TIMEOUT", "seconds", 1) or 4
AIOQ_TASK_INTERVAL = environment.number("AIOQ_TASK_INTERVAL", "seconds", 1) or 600
AIOQ_SIGNING_KEYS = text("AIOQ_SIGNING_KEYS")
AIOQ_SIGNING_KEYS_DIR = environment.folder("AIOQ_SIGNING_KEYS_DIR", AIOQ_DATA_DIR / "keys")
AIOQ_SIGNING_KEYS_ARE_GIVEN = bool(AIOQ_SIGNING_KEYS or text("AIOQ_SIGNING_KEYS_DIR"))
AIOQ_SECRET_KEY_PATH = AIOQ_DATA_DIR / environment.SECRET_KEY_FILE
AIOQ_SECRET_KEY_IS_GIVEN = bool(text("AIOQ_SECRET_KEY"))
AIOQ_FIREBASE_PROJECT_ID = text("AIOQ_FIREBASE_PROJECT_ID")
AIOQ_FIREBASE_JWKS_URL = text(
    "AIOQ_FIREBASE_JWKS_URL",
    "https://www.googleapis.com/service_accounts/v1/jwk/securetoken@system.gserviceaccount.com",
)
AIOQ_DNS_RESOLVER = environment.host_and_port("AIOQ_DNS_RESOLVER", 53)
REDIS_URL = service_urls.redis()
DEBUG = environment.choice("AIOQ_DEBUG", ("false", "true", "0", "1")) in ("true", "1")
SECRET_KEY = environment.secret_key(AIOQ_SECRET_KEY_PATH)

# Django

INSTALLED_APPS = [
    "aioq_site",
    "evaluation",
    "itembank",
    "registry",
    "operators",
    "aioq_common",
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
]
MIDDLEWARE = [
    "aioq_site.http.middleware.identify_client_and_log",
    "django.middleware.security.SecurityMiddleware",
    "aioq_site.http.caching.cache_and_compress",
    "aioq_site.http.middleware.drop_trailing_slash",
    "aioq_site.http.middleware.skip_page_middleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "aioq_site.http.language.choose_language",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "aioq_site.http.middleware.PageRefusals",
]
ROOT_URLCONF = "aioq_site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "aioq_common.languages.templates",
                "aioq_common.languages.filters",
            ],
            "loaders": [
                (
                    "aioq_common.languages.templates.Loader",
                    ["django.template.loaders.filesystem.Loader", "django.template.loaders.app_directories.Loader"],
                )
            ],
        },
    },
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
# Served from where they are installed, so that there is no collectstatic step.
WHITENOISE_USE_FINDERS = True
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
FORMAT_MODULE_PATH = "aioq_site.configuration.formats"
LANGUAGE_CODE = "en"
# Each under its own name, which the switch shows.
LANGUAGES = [("en", "English"), ("ko", "한국어")]
LANGUAGE_COOKIE_AGE = 365 * 86400

# Storage

DATABASES = {"default": service_urls.database(AIOQ_DATA_DIR)}
AIOQ_EMBEDDED = DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3"
CACHES: dict[str, dict[str, Any]]
if REDIS_URL:
    CACHES = {"default": {"BACKEND": "aioq_site.backends.redis_cache.RedisCache", "LOCATION": REDIS_URL}}
else:
    # The default of 300 entries would forget the allowances of a few hundred clients.
    CACHES = {
        "default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 50_000}}
    }

# Security

_HTTPS = AIOQ_PUBLIC_URL.startswith("https:")
ALLOWED_HOSTS = environment.allowed_hosts(AIOQ_PUBLIC_URL)
CSRF_TRUSTED_ORIGINS = environment.trusted_origins(AIOQ_PUBLIC_URL)
CSRF_FAILURE_VIEW = "operators.accounts.views.csrf_failure"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _HTTPS
SECURE_HSTS_SECONDS = 365 * 86400 if _HTTPS else 0
SILENCED_SYSTEM_CHECKS = [
    # Plain http ends at the proxy, which alone can redirect it.
    "security.W008",
    # HSTS for subdomains, and preloading, bind other sites: they are for the domain's owner to decide.
    "security.W005",
    "security.W021",
]
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 1024 * 1024
# A pack version's form has about 15 fields for each of up to 200 provisions.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
FILE_UPLOAD_HANDLERS = [
    "itembank.admin.upload_limit.UploadLimit",
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "django.core.files.uploadhandler.TemporaryFileUploadHandler",
]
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
ACCOUNT_ADAPTER = "operators.accounts.adapter.AccountAdapter"
# One address for each account, which changes only once the new one is verified.
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_FORMS = {
    "signup": "operators.accounts.forms.SignupForm",
    "add_email": "operators.accounts.forms.AddEmailForm",
    "change_password": "operators.accounts.forms.ChangePasswordForm",
    "reset_password": "operators.accounts.forms.ResetPasswordForm",
    "reset_password_from_key": "operators.accounts.forms.ResetPasswordKeyForm",
}
# The adapter keeps this cooldown itself, and tells the visitor of it.
ACCOUNT_RATE_LIMITS = {"confirm_email": None}
# allauth's own tokens also depend on unconfirmed addresses, and version 0.1 mailed them to such addresses.
ACCOUNT_PASSWORD_RESET_TOKEN_GENERATOR = "django.contrib.auth.tokens.PasswordResetTokenGenerator"
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
_HOST = urlsplit(AIOQ_PUBLIC_URL).hostname or ""
vars().update(service_urls.mail(AIOQ_DATA_DIR, public=_HTTPS))
DEFAULT_FROM_EMAIL = text("AIOQ_FROM_EMAIL", f"registry@{'localhost' if ':' in _HOST else _HOST}")
EMAIL_TIMEOUT = 10

# The API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["aioq_site.http.json_bodies.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["aioq_site.http.json_bodies.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "aioq_site.http.json_bodies.AlwaysJSON",
    "DEFAULT_THROTTLE_CLASSES": ["aioq_site.http.rate_limits.Throttle"],
    "DEFAULT_SCHEMA_CLASS": "aioq_site.http.openapi.Schema",
    "EXCEPTION_HANDLER": "aioq_site.http.errors.api_error",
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
}

# Periodic work. Each task decides from the database what is due, so a restart loses nothing.

CELERY_BROKER_URL = REDIS_URL or "memory://"
CELERY_TASK_ALWAYS_EAGER = not REDIS_URL
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_TIME_LIMIT = 3600
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_TRANSPORT_OPTIONS = {
    "socket_connect_timeout": 5,
    "socket_timeout": 30,
    "socket_keepalive": True,
    # The next run makes up for a lost task. With redelivery on, a worker that holds tasks dies when Redis stops.
    "ack_emulation": False,
}
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"
CELERY_BEAT_SCHEDULE = {
    task: {
        "task": task,
        "schedule": timedelta(seconds=AIOQ_TASK_INTERVAL),
        # Due at every start, or a beat that restarts often would never send it.
        "last_run_at": datetime.fromtimestamp(0, UTC),
        # A worker that was away finds one run waiting, not all that it missed.
        "options": {"expires": max(AIOQ_TASK_INTERVAL, 60)},
    }
    for task in (
        "registry.tasks.mark_outdated",
        "evaluation.tasks.rotate_pools",
        "evaluation.tasks.update_statistics",
        "evaluation.tasks.forget_addresses",
        "operators.tasks.clear_sessions",
        "aioq_site.tasks.tend_messages",
        "operators.tasks.check_domains",
    )
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "aioq_site.configuration.logs.JSONFormatter"}},
    "filters": {"has_exception": {"()": "django.utils.log.CallbackFilter", "callback": logs.has_exception}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "aioq_site": {"level": environment.choice("AIOQ_LOG_LEVEL", ("info", "warning", "error")).upper()},
        # Django's own handlers would print plain tracebacks, and mail them.
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": ["has_exception"]},
        "_granian": {"handlers": [], "level": "ERROR", "propagate": True},
    },
}
