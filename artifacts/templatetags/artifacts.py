from django import template

from artifacts.archive.snippets import plain

register = template.Library()


register.filter(plain)
