"""A design as one page for a team to review, in HTML or Markdown."""
