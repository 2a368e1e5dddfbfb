"""The prover's theories, one for each module. `core.theory` has the protocol, and `registry` lists them."""
