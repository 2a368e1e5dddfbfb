"""Translations of certified proofs to other proof assistants."""
