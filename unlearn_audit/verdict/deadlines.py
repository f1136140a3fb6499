"""When the reply to an erasure request is due. Not legal advice: weekends and holidays are not allowed for."""

from datetime import date

from dateutil.relativedelta import relativedelta

from unlearn_audit.schema.request import TicketFacts


def due_date(facts: TicketFacts) -> date | None:
    if not facts.received or not facts.regime:
        return None
    if facts.regime == "gdpr":  # Article 12(3): one month, which may be extended by two
        return facts.received + relativedelta(months=3 if facts.extended else 1)
    return facts.received + relativedelta(days=90 if facts.extended else 45)
