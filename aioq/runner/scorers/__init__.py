"""Who sets a run's paper and scores it: a registry, for reports or for a study, or this machine.

All else about a run is the same for the three.
"""
