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
    # Django REST framework, which checks a search
    '"{input}" is not a valid choice.',
    "A valid integer is required.",
    "Date has wrong format. Use one of these formats instead: {format}.",
    "Ensure this field has no more than {max_length} characters.",
    "Ensure this value is greater than or equal to {min_value}.",
    "String value too large.",
    "This value does not match the required pattern.",
)
