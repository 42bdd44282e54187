"""Reads a page as a test should: whatever the layout of its template."""

import re


def html_of(response):
    """The response's HTML, with each run of whitespace as one space, and none at the end of a tag."""
    return re.sub(r"\s+", " ", response.text).replace(" >", ">")
