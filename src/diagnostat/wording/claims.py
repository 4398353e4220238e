"""One effect as a clause. `subject` is what it acts on, and `amount` has its interval."""

from collections.abc import Sequence

from diagnostat.families.facts import Facts
from diagnostat.messages import Note


def step_claim(facts: Facts, subject: str, amount: str, contrast: str) -> str:
    parts = {"subject": subject, "amount": amount, "contrast": contrast}
    if not facts.effect.is_ratio:
        return Note("{subject} changes by {amount} {contrast}", **parts)
    if facts.has_time:  # a hazard is one thing, and odds are several
        return Note("{subject} is multiplied by {amount} {contrast}", **parts)
    return Note("{subject} are multiplied by {amount} {contrast}", **parts)


def level_claim(facts: Facts, subject: str, amount: str, group: str, reference: str) -> str:
    parts = {"subject": subject, "amount": amount, "group": group, "reference": reference}
    if not facts.effect.is_ratio:
        return Note("in {group}, {subject} differs by {amount} from that in {reference}", **parts)
    if facts.has_time:
        return Note("in {group}, {subject} is {amount} times that in {reference}", **parts)
    return Note("in {group}, {subject} are {amount} times those in {reference}", **parts)


def interaction_claim(facts: Facts, subject: str, amount: str, contrasts: Sequence[str]) -> str:
    first, *between, last = contrasts
    subject = Note("the effect on {subject} {contrast}", subject=subject, contrast=first)
    for each in between:
        subject = Note("the change {contrast} in {subject}", subject=subject, contrast=each)
    parts = {"subject": subject, "amount": amount, "contrast": last}
    if facts.effect.is_ratio:
        return Note("{subject} is multiplied by {amount} {contrast}", **parts)
    return Note("{subject} changes by {amount} {contrast}", **parts)


def with_gist(claim: str, multiple: float) -> str:
    """A ratio below 2 is easier to grasp as a percentage. A larger one needs no second telling."""
    if not multiple < 2:
        return claim
    change = float(f"{100 * abs(multiple - 1):.2g}")
    if multiple >= 1:
        gist = Note("{percent:g}% higher", percent=change)
    elif change >= 100:
        gist = Note("over 99% lower")
    else:
        gist = Note("{percent:g}% lower", percent=change)
    return Note("{claim}, which is {gist}", claim=claim, gist=gist)
