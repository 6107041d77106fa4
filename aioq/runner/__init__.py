"""Measuring a model: `plan` prepares a run, `rounds` carries it out, and `summary` shows the result.

A run has one round for each repeat. A round has one sitting, or two when it is paired, and a sitting
is one paper with its replies and its report.
"""
