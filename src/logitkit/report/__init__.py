"""A fit as HTML: a self-contained page, or a fragment for a notebook."""

from logitkit.report.page import fragment, page

__all__ = ["fragment", "page"]
