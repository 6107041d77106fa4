from django.apps import AppConfig

from aioq_common.immutability import protect


class RegistryConfig(AppConfig):
    name = "registry"

    def ready(self) -> None:
        protect(self.get_model("Record"), mutable=("marked_outdated", "withdrawal"))
        for name in ("Leaf", "SigningKey", "Withdrawal"):
            protect(self.get_model(name))
