"""From source files to results: reading, scheduling, worker processes and the cache."""
