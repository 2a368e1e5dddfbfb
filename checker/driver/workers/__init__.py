"""Worker processes that run proof and counterexample searches under resource limits."""
