"""Django's settings, derived from the MEETINGROOM_* variables."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import dj_database_url
import django_stubs_ext
from csp.constants import NONE, SELF

from meetingroom.config import DATABASE_FILE, read_config
from meetingroom.lib.logs import logging_config

django_stubs_ext.monkeypatch()  # lets ModelAdmin[Persona] and the like be written at run time

_config = read_config()
_public = urlsplit(_config.url)
_package = Path(__file__).parent
# A wheel keeps templates/ and static/ inside the package; a checkout keeps them beside it.
_assets = _package if (_package / "templates").is_dir() else _package.parent

HOME = _config.home
PUBLIC_URL = _config.url
REDIS_URL = _config.redis_url
DEFAULT_MODEL = _config.model
MIRROR_ONLY, MIRROR_RATE = _config.mirror_only, _config.mirror_rate
MAX_RUNNING = _config.max_running
MAX_RUNNING_PER_MEMBER = _config.max_running_per_member
MAX_STREAMS_PER_MEMBER = _config.max_streams_per_member

_config.make_home_private()
SECRET_KEY = _config.read_secret_key()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = []
if _public.hostname:
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname)
    CSRF_TRUSTED_ORIGINS.append(PUBLIC_URL)
if _public.scheme == "https":  # which takes a proxy in front
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = _public.netloc
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    ALLAUTH_TRUSTED_PROXY_COUNT = 1  # or one person's wrong passwords would lock out everyone behind the proxy
    # HSTS for subdomains, and preloading, bind other hosts than ours. They are for the domain's owner to choose.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# Cookies are shared by all ports of a host, so Django's default names would clash with other local projects.
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "meetingroom_login", "meetingroom_csrf"
if _public.scheme == "http":
    SECURE_CROSS_ORIGIN_OPENER_POLICY = None  # browsers log an error for it over plain HTTP
CSRF_FAILURE_VIEW = "meetingroom.pages.errors.outdated_form"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}
DATA_UPLOAD_MAX_MEMORY_SIZE = 36 * 1024 * 1024  # the largest upload, even as base64
DATA_UPLOAD_MAX_NUMBER_FILES = DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000

INSTALLED_APPS = [
    "meetingroom.accounts",
    "personas",
    "rooms",
    "artifacts",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django.contrib.admin.apps.SimpleAdminConfig",  # its pages are found with the URLs, which few commands need
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "csp.middleware.CSPMiddleware",
    "meetingroom.pages.errors.RefusalMiddleware",
    "meetingroom.pages.errors.FullDiskMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "meetingroom.pages.repeats.RepeatMiddleware",
]
ROOT_URLCONF = "meetingroom.mirror_urls" if MIRROR_ONLY else "meetingroom.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["meetingroom.lib.template_tags"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
STATIC_URL = "/static/"
# As an installed app, ninja would be imported by every command, and all that it would add is Swagger's files.
_ninja = find_spec("ninja")
STATICFILES_DIRS = [_assets / "static", Path(str(_ninja and _ninja.origin)).with_name("static")]

DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": _config.home / DATABASE_FILE,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # A writer that waits for the lock up front cannot deadlock on upgrading to it.
            "transaction_mode": "IMMEDIATE",
            # Only some builds overwrite what is deleted by default.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
            "timeout": 20,
        },
    }
}
if _config.database_url:
    DATABASES["default"] = dj_database_url.parse(_config.database_url, engine="meetingroom.lib.db.postgresql")
    _given = DATABASES["default"].get("OPTIONS", {})
    DATABASES["default"]["OPTIONS"] = {
        "application_name": "meetingroom",
        "client_encoding": "UTF8",
        "connect_timeout": 5,
        "tcp_user_timeout": 10_000,  # notices a server that vanished without closing its connections
        "keepalives_idle": 5,
        "keepalives_interval": 2,
        # Giving up soon makes the next request try afresh, where a pause would double with each failure.
        "pool": {"min_size": 1, "max_size": 15, "timeout": 5, "reconnect_timeout": 2},
        **_given,
        # A frozen process must lose its locks well before anyone else's lease runs out.
        "options": f"-c idle_in_transaction_session_timeout=5s {_given.get('options', '')}",
    }
# In the database, so that the limits on logging in hold across nodes and restarts.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
ACCOUNT_ADAPTER = "meetingroom.accounts.adapter.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*"]
ACCOUNT_EMAIL_SUBJECT_PREFIX, ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = "Meeting Room: ", False
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True  # it still asks for the second factor
ACCOUNT_REAUTHENTICATION_REQUIRED = SOCIALACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_PASSWORD_RESET_TOKEN_GENERATOR = "meetingroom.accounts.reset_links.ResetKeys"
PASSWORD_RESET_TIMEOUT = 24 * 60 * 60
MFA_TOTP_ISSUER, MFA_ALLOW_UNVERIFIED_EMAIL, MFA_TOTP_TOLERANCE = "Meeting Room", True, 1
MFA_ADAPTER = "meetingroom.accounts.adapter.SecondFactorAdapter"
SOCIALACCOUNT_ADAPTER = "meetingroom.accounts.adapter.SocialAdapter"
_mail = urlsplit(_config.smtp_url)
SENDS_MAIL, DEFAULT_FROM_EMAIL = (
    bool(_config.smtp_url),
    _config.mail_from or f"meetingroom@{_public.hostname or 'localhost'}",
)
EMAIL_USE_SSL, EMAIL_USE_TLS = _mail.scheme == "smtps", _mail.scheme == "smtp+starttls"
EMAIL_HOST, EMAIL_PORT = _mail.hostname, _mail.port or (465 if EMAIL_USE_SSL else 587 if EMAIL_USE_TLS else 25)
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD, EMAIL_TIMEOUT = unquote(_mail.username or ""), unquote(_mail.password or ""), 10
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "room_list"

LOGGING = logging_config(_config.log_format)
