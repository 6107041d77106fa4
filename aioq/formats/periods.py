"""The periods on which the registry, the runner and the audit must agree."""

from datetime import timedelta

ATTEMPT_LIFETIME = timedelta(hours=24)
# How long a retired variant stays secret: longer than any attempt that could hold it is open.
EMBARGO = ATTEMPT_LIFETIME + timedelta(hours=1)
# How far two clocks may differ before one of them counts as wrong.
CLOCK_SKEW = timedelta(minutes=10)
