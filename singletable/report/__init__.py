"""A design as one page for a team to review, in HTML or Markdown."""

from singletable.report.pages import COMMENT_CHARACTERS, html_page, markdown_page
from singletable.report.review import review_of

__all__ = ["COMMENT_CHARACTERS", "html_page", "markdown_page", "review_of"]
