"""What stands between granian and Django, so that no client keeps the others waiting.

granian's WSGI interface reads a body and sends a reply on the application's own thread, with no timeout. With its
RSGI interface, a cheap thread waits for each client, and Django's few places go only to work that is ready.
"""
