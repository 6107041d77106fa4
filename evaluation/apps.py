from django.apps import AppConfig

from aioq_common.immutability import protect


class EvaluationConfig(AppConfig):
    name = "evaluation"

    def ready(self) -> None:
        from evaluation.attempts.erasure import ANSWERS_ERASURE, REMARKS_ERASURE, erase_with_records
        from evaluation.attempts.start import later_attempt
        from evaluation.references.building import drop_withdrawn_reports, warn_of_panels
        from evaluation.references.revisions import drop_stale_entry
        from evaluation.statistics.items import uncount_papers
        from itembank.publishing.clock import find_later_attempt
        from itembank.publishing.epochs import epoch_published
        from registry.erasure import records_erased
        from registry.withdrawal import describe_withdrawal, records_leaving, records_withdrawn

        epoch_published.connect(drop_stale_entry)
        find_later_attempt.connect(later_attempt)
        describe_withdrawal.connect(warn_of_panels)
        records_leaving.connect(uncount_papers)
        records_withdrawn.connect(drop_withdrawn_reports)
        records_erased.connect(erase_with_records)
        protect(self.get_model("ReferenceRevision"))
        protect(self.get_model("Submission"), mutable=("counted",), erasures=[REMARKS_ERASURE, ANSWERS_ERASURE])
