"""Reading saved runs: `aioq show` and `aioq compare`. Nothing here changes a run, or uses the network."""
