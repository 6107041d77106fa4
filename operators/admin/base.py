"""What every page of the admin shares: the event record, confirmations, and lists that do not count."""

from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from typing import Any, ClassVar

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.utils import quote, unquote
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse

from aioq.errors import AioqError, Invalid
from operators import events
from operators.models import Event

CONFIRM = "_confirm"
View = Callable[..., HttpResponse]


def actor(request: HttpRequest) -> str:
    return request.user.get_username()


def admin_url(obj: Model, page: str = "change") -> str:
    return reverse(f"admin:{obj._meta.app_label}_{obj._meta.model_name}_{page}", args=[quote(obj.pk)])


class SiteAdmin(admin.ModelAdmin):
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    # Query parameters that links may use, beside the filters'.
    linked_lookups: tuple[str, ...] = ()
    # Shown above the list.
    introduction = ""

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        # Django allows any column by default, and `?token__startswith=` would spell out a secret.
        names = [getattr(f, "parameter_name", f) for f in self.list_filter]
        exact = [f"{name}{suffix}" for name in names for suffix in ("", "__exact", "__id__exact")]
        return lookup in (*exact, *self.linked_lookups) and "\x00" not in value

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        return super().get_object(request, object_id, from_field) if object_id.isprintable() else None

    def extra_pages(self) -> list[URLPattern]:
        return []

    def route(self, pattern: str, view: View, name: str, permission: str) -> URLPattern:
        """An extra page. Its view gets the object itself where the pattern has an `object_id`."""

        def permitted(request: HttpRequest, object_id: str | None = None, **more: Any) -> HttpResponse:
            if not request.user.has_perm(permission):
                raise PermissionDenied
            if object_id is None:
                return view(request, **more)
            if (obj := self.get_object(request, unquote(object_id))) is None:
                raise Http404
            return view(request, obj, **more)

        name = f"{self.opts.app_label}_{self.opts.model_name}_{name}"
        return path(pattern, self.admin_site.admin_view(permitted), name=name)

    def get_urls(self) -> list[URLPattern]:
        urls = [*self.extra_pages(), *super().get_urls()]
        for url in urls:
            url.callback = self._showing_refusals(url.callback)
        return urls

    def _showing_refusals(self, view: View) -> View:
        @wraps(view)
        def showing(request: HttpRequest, **arguments: Any) -> HttpResponse:
            try:
                return view(request, **arguments)
            except AioqError as error:
                return self.page(request, "admin/step.html", "Nothing was changed", refusal=error)

        return showing

    def page(self, request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
        request.current_app = self.admin_site.name
        context = self.admin_site.each_context(request) | {"opts": self.opts, "title": title} | context
        return TemplateResponse(request, template, context, status=400 if context.get("refusal") else 200)

    def ask(
        self,
        request: HttpRequest,
        title: str,
        act: Callable[[dict[str, Any]], str],
        *,
        back: str,
        form: type[forms.Form] = forms.Form,
        template: str = "admin/step.html",
        shown: str = "",
        **context: Any,
    ) -> HttpResponse:
        """Shows a question and, once it is confirmed, calls `act` with the form's values and reports its words.

        `shown` is a digest of what the question describes. If that changes meanwhile, the page asks again.
        """
        bound = form(request.POST, request.FILES) if CONFIRM in request.POST else form()
        if bound.is_valid():
            try:
                if request.POST[CONFIRM] != shown:
                    raise Invalid("This changed while the page was open, so nothing was done. Check it again.")
                with transaction.atomic():
                    messages.success(request, act(bound.cleaned_data))
                return redirect(back)
            except AioqError as error:
                context["refusal"] = error
        # A list's action comes back through the list, with its selection.
        names = ("action", "select_across", ACTION_CHECKBOX_NAME)
        carried = [(name, value) for name in names for value in request.POST.getlist(name)]
        return self.page(request, template, title, form=bound, back=back, shown=shown, carried=carried, **context)

    # Changes go to the event record, where the commands' are too, and not to Django's own log.

    def construct_change_message(self, request: HttpRequest, form: Any, formsets: Any, add: bool = False) -> Any:
        changes = [f"{form[name].label}: {_in_words(form.cleaned_data[name])}" for name in form.changed_data]
        for formset in formsets or ():
            changes += [f"Added {row}" for row in formset.new_objects]
            changes += [f"Changed {row}" for row, _ in formset.changed_objects]
            changes += [f"Deleted {row}" for row in formset.deleted_objects]
        return "; ".join(changes)

    def log_addition(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        events.record(actor(request), "add", [str(obj)], message)

    def log_change(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        events.record(actor(request), "change", [str(obj)] if message else [], message)

    def log_deletions(self, request: HttpRequest, queryset: Iterable[Model]) -> Any:
        events.record(actor(request), "delete", map(str, queryset))

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if (obj := self.get_object(request, unquote(object_id))) is None:
            raise Http404
        history = Event.objects.filter(subject=str(obj)).order_by("-pk")[:500]
        return self.page(request, "admin/history.html", f"History of {obj}", events=history, back=admin_url(obj))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        title = str(self.opts.verbose_name_plural)
        return super().changelist_view(request, {"title": title[0].upper() + title[1:], **(extra_context or {})})


def _in_words(value: Any) -> str:
    text = ", ".join(map(str, value)) or "none" if isinstance(value, QuerySet | list) else str(value)
    return text[:200]


class _NearPages(Paginator):
    """Counts only as far as `horizon`, so that a page costs the same however many rows there are."""

    horizon = 0

    @cached_property
    def count(self) -> int:
        return self.object_list.values("pk")[: self.horizon].count()  # type: ignore[attr-defined]


class ReadOnlyAdmin(SiteAdmin):
    """For tables that only the services write, and that may hold millions of rows."""

    actions: Any = None
    ordering: ClassVar[Any] = ("-pk",)
    sortable_by: ClassVar[Any] = ()

    def get_paginator(self, request: HttpRequest, queryset: Any, per_page: int, *args: Any, **kwargs: Any) -> Paginator:
        paginator, page = _NearPages(queryset, per_page), request.GET.get("p", "")
        paginator.horizon = per_page * (9 + (int(page) if page.isdecimal() and len(page) < 8 else 1))
        return paginator

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False
