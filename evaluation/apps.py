from django.apps import AppConfig

from registry.immutability import protect


class EvaluationConfig(AppConfig):
    name = "evaluation"

    def ready(self) -> None:
        from evaluation.attempts import later_attempt
        from evaluation.references import drop_stale_entry
        from itembank.clock import find_later_attempt
        from itembank.epochs import epoch_published

        epoch_published.connect(drop_stale_entry)
        find_later_attempt.connect(later_attempt)
        protect(self.get_model("ReferenceRevision"))
        protect(self.get_model("Submission"), mutable=("counted",))
