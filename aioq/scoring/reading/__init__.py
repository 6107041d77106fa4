"""Reading an answer as a model wrote it, with no knowledge of the expected one.

`structured` turns any JSON value into text, `text` takes the formatting off and finds the marked
answer, and `records` or `choices` decide which of the things named there are asserted.

Answers are untrusted, so every pattern here is linear: a repeat is bounded, or possessive and never
scanned twice.
"""
