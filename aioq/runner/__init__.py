"""Measuring a model: `plan` prepares a run, `execution` carries it out, and `output` shows the result.

A run has one round for each repeat. A round has one paper, or two when it is paired, each in a folder of its own.
"""
