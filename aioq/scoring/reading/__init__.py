"""Reading an answer as a model wrote it, with no knowledge of the expected one. docs/scoring.md gives the grammar.

`structured` turns any JSON value into text, without what `reasoning` and `text` take off. `statements` finds the
last statement of the answer, and `choices` or `records` read what it says, or else the text's candidates.
Answers are untrusted, so reading is linear: a pattern's repeats are bounded, or never scan a place twice.
"""
