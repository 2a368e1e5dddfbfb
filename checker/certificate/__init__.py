"""The certificate format, its writer and its verifier. This package imports no search code."""
