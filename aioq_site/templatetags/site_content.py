"""Staff's texts. Each use is one query by primary key, so the base template has none."""

from django import template

from aioq_site.content.texts import stored, text_html
from operators.policy import who_may_measure

register = template.Library()
register.simple_tag(text_html, name="site_text")
register.simple_tag(who_may_measure)


@register.simple_tag
def install_command() -> str:
    return stored("install_command")
