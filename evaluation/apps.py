from django.apps import AppConfig

from aioq_common.immutability import protect


class EvaluationConfig(AppConfig):
    name = "evaluation"

    def ready(self) -> None:
        from evaluation.attempts.start import later_attempt
        from evaluation.references.revisions import drop_stale_entry
        from itembank.publishing.clock import find_later_attempt
        from itembank.publishing.epochs import epoch_published

        epoch_published.connect(drop_stale_entry)
        find_later_attempt.connect(later_attempt)
        protect(self.get_model("ReferenceRevision"))
        protect(self.get_model("Submission"), mutable=("counted",))
