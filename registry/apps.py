from django.apps import AppConfig

from aioq_common.immutability import protect


class RegistryConfig(AppConfig):
    name = "registry"

    def ready(self) -> None:
        from registry.erasure import RECORD_ERASURE

        protect(self.get_model("Record"), mutable=("marked_outdated", "withdrawal"), erasures=[RECORD_ERASURE])
        for name in ("Leaf", "SigningKey", "Withdrawal"):
            protect(self.get_model(name))
