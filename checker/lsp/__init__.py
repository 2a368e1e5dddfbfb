"""The language server. `server` speaks the protocol, and `analysis` runs the checks in a process of its own.

That process has one thread, so it can fork its workers, and a long replay in it never blocks the protocol.
"""
