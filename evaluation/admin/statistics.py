"""The item statistics, as a list to sort and filter."""

from django.contrib import admin
from django.db.models import BigIntegerField, QuerySet
from django.db.models.functions import Greatest
from django.http import HttpRequest
from django.utils.html import format_html

from aioq_common.admin.base import ReadOnlyAdmin
from evaluation.models import ItemStatistics
from evaluation.statistics.items import MIN_PAPERS
from itembank.admin.base import item_url


@admin.register(ItemStatistics)
class ItemStatisticsAdmin(ReadOnlyAdmin):
    introduction = (
        "From submitted papers, less withdrawn, baseline and mostly blank ones; n is how many of them held the item. "
        "The correlation is with the score of the rest "
        f"of the paper. An item can be flagged from n = {MIN_PAPERS}. New papers are added every ten minutes."
    )
    list_display = ("bank_item", "status", "draws", "conformance", "unreadable_answers", "with_the_rest", "flag")
    list_display_links = None
    list_filter = ("flag", "item__pack", "item__gate", "item__status")
    search_fields = ("item__bank_id",)
    ordering = ("item__bank_id",)
    sortable_by = ("bank_item", "draws", "conformance", "unreadable_answers", "with_the_rest")

    def get_queryset(self, request: HttpRequest) -> QuerySet[ItemStatistics]:
        return super().get_queryset(request).select_related("item")

    @admin.display(description="item", ordering="item__bank_id")
    def bank_item(self, row: ItemStatistics) -> str:
        return format_html('<a href="{}">{}</a>', item_url(row.item), row.item)

    def status(self, row: ItemStatistics) -> str:
        return row.item.status

    @admin.display(ordering=Greatest("item__exposure_count", "papers", output_field=BigIntegerField()))
    def draws(self, row: ItemStatistics) -> int:
        return row.draws

    @admin.display(description="mean conformance", ordering="mean")
    def conformance(self, row: ItemStatistics) -> str:
        return f"{row.mean:.2f} (n = {row.papers})"

    @admin.display(description="unreadable", ordering="unreadable_share")
    def unreadable_answers(self, row: ItemStatistics) -> str:
        return f"{row.unreadable_share:.0%} (n = {row.papers})"

    @admin.display(description="correlation", ordering="correlation")
    def with_the_rest(self, row: ItemStatistics) -> str:
        return f"{'no spread' if row.correlation is None else f'{row.correlation:.2f}'} (n = {row.papers})"
