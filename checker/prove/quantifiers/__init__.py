"""Premise selection, triggers, quantifier instantiation and lemma citation."""
