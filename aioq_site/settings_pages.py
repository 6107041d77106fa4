"""Settings of the pages and accounts."""

ACCOUNT_ADAPTER = "operators.adapter.AccountAdapter"
# One address for each account, which changes only once the new one is verified.
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
