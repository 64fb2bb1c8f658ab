"""A verifier for rulebooks. Only the names listed here are public."""

from verify.books import check, check_paths
from verify.findings import Finding, Proof, Remark, Report

__all__ = ["Finding", "Proof", "Remark", "Report", "check", "check_paths"]
