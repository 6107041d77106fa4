from aioq_common.periodic import clock_watch, periodic
from aioq_site.contact import queue


@periodic
def tend_messages() -> str:
    announced = queue.announce()
    deleted = queue.delete_old() if clock_watch.settled() else 0
    outcome = f"Announced {announced} messages, and deleted {deleted} old ones."
    if untold := queue.waiting().filter(announced=False).count():
        return f"{outcome} No mail has gone for {untold}: check the mail server, and that there is a moderator."
    return outcome
