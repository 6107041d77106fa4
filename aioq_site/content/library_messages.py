"""Libraries' messages that pages show, and whose own translations are missing or break with the glossary."""

LIBRARY_MESSAGES = (
    # allauth
    "Current Password",
    "Incorrect password.",
    "Password successfully changed.",
    "Remember Me",
    "Removed email address %(email)s.",
    "Too many failed login attempts. Try again later.",
    "You have signed out.",
)
