"""A family that leaves something unsaid fails as soon as it is defined."""

from dataclasses import fields, replace

import pytest

from diagnostat.families.binomial import Binomial
from diagnostat.families.cox import Cox
from diagnostat.families.family import Family
from diagnostat.families.known import COX, FAMILIES, HAZARD_RATIO, PROPORTIONAL_HAZARDS
from diagnostat.families.registry import FAMILY_TYPES

ATTRIBUTES = ("facts", "headline", "chance", "loss_name", "worst_loss")


@pytest.mark.parametrize("record", [COX, HAZARD_RATIO, PROPORTIONAL_HAZARDS])
def test_no_fact_may_be_omitted(record):
    for omitted in fields(record):
        others = {name: fact for name, fact in vars(record).items() if name != omitted.name}
        with pytest.raises(TypeError, match=f"'{omitted.name}'"):
            type(record)(**others)


@pytest.mark.parametrize("omitted", ATTRIBUTES)
def test_no_class_attribute_may_be_omitted(omitted):
    stated = {name: getattr(Binomial, name) for name in ATTRIBUTES if name != omitted}
    with pytest.raises(TypeError, match=rf"Partial lacks {omitted}\.$"):
        type("Partial", (Family,), stated)


def test_facts_are_never_inherited():
    with pytest.raises(TypeError, match="lacks facts"):
        type("Competing", (Cox,), {})
    assert type("Competing", (Cox,), {"facts": replace(COX, name="new")}).facts.name == "new"


def test_an_assumption_needs_its_test():
    with pytest.raises(TypeError, match="lacks relaxed_derivatives"):
        type("Untested", (Binomial,), {"facts": COX})


def test_every_family_has_both_facts_and_a_likelihood():
    assert {name: each.facts for name, each in FAMILY_TYPES.items()} == FAMILIES
