"""`aioq.study` and `aioq.measure`: the commands' runs, with Python values in and out."""
