"""The coroutines that decide obligations: they submit jobs to the workers, and check every result."""
