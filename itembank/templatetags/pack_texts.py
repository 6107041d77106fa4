from django import template

from aioq.scoring.vocabulary import NAMES
from itembank.models import in_english

register = template.Library()
register.filter(in_english)


@register.filter
def code_names(codes: list[str]) -> str:
    return ", ".join(NAMES.get(code, code) for code in codes)
