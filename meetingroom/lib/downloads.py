"""Builds a response that the browser saves as a file."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header

MARKDOWN = "text/markdown; charset=utf-8"


def download(data: str | bytes, name: str, content_type: str) -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=name)
    return HttpResponse(data, content_type, headers={"Content-Disposition": disposition})
