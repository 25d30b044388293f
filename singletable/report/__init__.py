"""A design as one page for a team to review, in HTML or Markdown."""

from singletable.report.pages import html_page, markdown_page
from singletable.report.review import review_of

__all__ = ["html_page", "markdown_page", "review_of"]
