"""Finds the errors in a document that has no annotations.

`reading` infers the sorts, the role and the scope of each link, `search` looks for the context under which it holds, or
for its repair, and `draft` prints what both found as annotations.
"""

lazy from checker.audit.session import AuditRequest, audit_paths, audit_text

__all__ = ["AuditRequest", "audit_paths", "audit_text"]
