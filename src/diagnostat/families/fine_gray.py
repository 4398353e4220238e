"""The time to an event that another may prevent, by Fine and Gray's regression."""

from diagnostat.families.cox import Cox
from diagnostat.families.known import FINE_GRAY
from diagnostat.families.subdistribution import FineGrayLikelihood


class FineGray(Cox):
    """Cox's model with other risk sets, so that a score gives the cumulative incidence.

    Its measures are Cox's too. They count a patient with a competing event as known never to have
    the event, where a censored one is unknown.
    """

    facts, partial_likelihood = FINE_GRAY, FineGrayLikelihood

    @property
    def strata_labels(self) -> tuple[str, ...]:
        """A patient who is spared the event may have had a competing one."""
        spared, event, *rivals = self.outcome.labels
        return " | ".join([spared, *rivals]), event
