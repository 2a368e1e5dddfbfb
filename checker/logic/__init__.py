"""Traversals, destructors and polynomial helpers for kernel terms. Imports only the kernel and the standard library."""
