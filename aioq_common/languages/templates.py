"""Templates that are compiled once for each language, so that a fixed text is translated only then."""

from typing import Any

from django.template import Context, Library, Template
from django.template.base import Node, Parser, TextNode, Token, TokenType
from django.template.loaders import cached
from django.templatetags import i18n
from django.utils.translation import get_language

register = Library()


class Loader(cached.Loader):
    def cache_key(self, template_name: str, skip: Any = None) -> str:
        return f"{get_language()}:{super().cache_key(template_name, skip)}"


def _as_text(node: Node, is_fixed: bool) -> Node:
    if not is_fixed:
        return node
    context = Context()
    context.template = Template("")
    return TextNode(node.render(context))


@register.tag
def translate(parser: Parser, token: Token) -> Node:
    _, text, *options = token.split_contents()
    return _as_text(i18n.do_translate(parser, token), text[0] == text[-1] in "\"'" and "|" not in text and not options)


@register.tag
def blocktranslate(parser: Parser, token: Token) -> Node:
    node = i18n.do_block_translate(parser, token)
    has_options = set(token.split_contents()[1:]) - {"trimmed"}
    return _as_text(node, not has_options and all(part.token_type == TokenType.TEXT for part in node.singular))
