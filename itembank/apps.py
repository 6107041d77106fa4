from django.apps import AppConfig

from aioq_common.immutability import protect


class ItembankConfig(AppConfig):
    name = "itembank"
    verbose_name = "Item banks"

    def ready(self) -> None:
        protect(self.get_model("Epoch"), mutable=("replaced_at", "closed"))
        protect(self.get_model("PoolMember"), mutable=("left_in",))
