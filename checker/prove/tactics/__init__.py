"""Goal-directed proof methods. `search` is the driver, and `registry` lists the tactics that it calls."""
