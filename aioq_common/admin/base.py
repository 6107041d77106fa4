"""What every page of the admin shares: the event record, confirmations, and lists that do not count."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial, wraps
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
from django.utils.html import format_html
from django.utils.safestring import SafeString

from aioq.errors import AioqError, Invalid, NotFound
from aioq_common import events
from aioq_common.admin.posts import CONFIRM, edits, fingerprint, once, typed, writes
from aioq_common.admin.stale import SEEN, stored_differences, with_stale_check
from aioq_common.models import Event

View = Callable[..., HttpResponse]


def actor(request: HttpRequest) -> str:
    return request.user.get_username()


def admin_url(obj: Model, page: str = "change") -> str:
    return reverse(f"admin:{obj._meta.app_label}_{obj._meta.model_name}_{page}", args=[quote(obj.pk)])


def admin_link(obj: Model) -> SafeString:
    return format_html('<a href="{}">{}</a>', admin_url(obj), obj)


def not_sent(request: HttpRequest, reason: str) -> HttpResponse:
    """For a form that came without a valid session. The way through the sign-in page would lose what was typed."""
    context = admin.site.each_context(request)
    context.update(title="Nothing was changed", reason=reason, again=request.get_full_path(), typed=typed(request))
    return TemplateResponse(request, "admin/not_sent.html", context, status=403).render()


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
        find = partial(super().get_object, request, object_id, from_field)
        obj = find() if object_id.isprintable() else None
        if not writes(request) or not self.has_view_permission(request):
            return obj
        if obj is not None:
            self.lock(obj)
            obj = find()
        if obj is None:
            raise NotFound(f"This {self.opts.verbose_name} no longer exists.")
        return obj

    def lock(self, obj: Any) -> None:
        """Keeps other changes from coming between a form's check and its save."""
        self.model._default_manager.select_for_update(no_key=True).filter(pk=obj.pk).first()

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if not change or not self.has_change_permission(request, obj):
            return form
        formsets = [formset for formset, _ in self.get_formsets_with_inlines(request, obj)]
        return with_stale_check(form, formsets, obj, request.POST.get(SEEN, ""))

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if getattr(form := context["adminform"].form, "stale", False):
            # The form's own error can be far down the page.
            messages.error(request, "Not saved: this was changed after you opened the page. See the form below.")
            formsets = [inline.formset for inline in context["inline_admin_formsets"]]
            context["stored_differences"] = stored_differences(form, formsets)
        return super().render_change_form(request, context, *args, **kwargs)

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        obj = self.get_object(request, unquote(object_id))
        if obj is None or not self.has_delete_permission(request, obj):
            return super().delete_view(request, object_id, extra_context)
        _, counts, forbidden, protected = self.get_deleted_objects([obj], request)
        if forbidden or protected:
            return super().delete_view(request, object_id, extra_context)
        name = str(obj)
        note = f"To be deleted: {', '.join(f'{kind} ({count})' for kind, count in counts.items())}."

        def act(values: dict[str, Any]) -> str:
            self.log_deletions(request, [obj])
            self.delete_model(request, obj)
            return f"Deleted {name}."

        return self.ask(
            request,
            f"Delete {name}",
            act,
            shown=fingerprint([self.get_form(request, obj, change=True).stamp, note]),
            note=note,
            warning="This cannot be undone.",
            button="Delete",
        )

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
            url.callback = self._guarded(url.callback)
        return urls

    def _guarded(self, view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
            if request.method == "POST" and not self.admin_site.has_permission(request):
                return not_sent(request, "You are no longer signed in as staff.")
            answer = partial(view, request, **arguments)
            try:
                return once(request, answer) if writes(request) else answer()
            except AioqError as error:
                kept = typed(request) if edits(request) else []
                return self.page(request, "admin/step.html", "Nothing was changed", refusal=error, typed=kept)

        return guarded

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
        back: str = "",
        form: type[forms.Form] = forms.Form,
        template: str = "admin/step.html",
        shown: str = "",
        **context: Any,
    ) -> HttpResponse:
        """Shows a question and, once it is confirmed, calls `act` with the form's values and reports its words.

        `shown` is a digest of what the question describes. If that changes meanwhile, the page asks again.
        `back` is where it then leads, and by default that is the list.
        """
        back = back or reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")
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

    def lock(self, obj: Any) -> None:
        """The services take their own locks, in their own order."""

    def get_paginator(self, request: HttpRequest, queryset: Any, per_page: int, *args: Any, **kwargs: Any) -> Paginator:
        paginator, page = _NearPages(queryset, per_page), request.GET.get("p", "")
        paginator.horizon = per_page * (9 + (int(page) if page.isdecimal() and len(page) < 8 else 1))
        return paginator

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    has_add_permission = has_delete_permission = has_change_permission
