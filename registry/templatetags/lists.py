"""Tags of the pages that list records."""

from typing import Any

from django import template
from django.template import RequestContext
from django.utils.translation import gettext

from registry.views import picking, rows

register = template.Library()
register.filter(rows.model_path)


@register.inclusion_tag("parts/picking.html", takes_context=True)
def picking_form(context: RequestContext) -> dict[str, Any]:
    """The form of the rows' check boxes. Put it before them, since it holds the picks made so far."""
    request = context.request
    kept = [(name, value) for name, value in request.GET.items() if name != "pick"]
    return {"picks": picking.picked(request), "kept": kept}


@register.inclusion_tag("parts/pager.html", takes_context=True)
def pager(context: RequestContext, page: Any, label: str = "") -> dict[str, Any]:
    return {"page": page, "label": label or gettext("Pages"), "picks": picking.picked(context.request)}
