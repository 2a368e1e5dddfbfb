"""The state of a proof search, the theory protocol and the saturation loop. No particular theory is known here."""
