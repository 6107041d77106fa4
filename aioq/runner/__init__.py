"""Measuring a model: `run` makes a `plan`, `execution` carries it out, one of `scorers` scores it, `output` shows it.

A run has one round for each repeat. A round has one paper, or two when it is paired, each in a folder of its own.
A study has one round of one paper, with a folder inside for each arm.
"""
