"""How the admin writes a time. The public pages name their own formats, which are translated."""

DATETIME_FORMAT = r"Y-m-d H:i \U\T\C"
