"""What an endpoint's refusal says about trying again."""

import re

from aioq.runner.reply import Reply

# Gemini's. Gateways quote its error inside a message of their own, so it is looked for in the whole body.
_RETRY_DELAY = re.compile(r"retryDelay\W{1,12}(\d{1,9}(?:\.\d{1,9})?)s", re.ASCII)
# OpenAI's code for an empty account, Gemini's daily quotas and OpenRouter's.
_SPENT = re.compile(r"insufficient_quota|PerDay|-per-day")


def is_rate_limit(reply: Reply) -> bool:
    match reply.raw:
        case {"error": {"code": 429 | "429"}} if reply.status == 200:
            return True
    return reply.status == 429


def is_quota_spent(reply: Reply) -> bool:
    """It comes as a rate limit, but no short wait ends it."""
    return bool(_SPENT.search(str(reply.raw)))


def retry_delay(reply: Reply) -> float:
    return float(found[1]) if (found := _RETRY_DELAY.search(str(reply.raw))) else 0
