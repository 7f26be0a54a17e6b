"""The sections that the page and the PDF share, in their order."""

from damage_inst.reports.text.blocks import Section
from damage_inst.reports.text.defects import changes
from damage_inst.reports.text.facts import Facts
from damage_inst.reports.text.scope import scope
from damage_inst.reports.text.summary import summary
from damage_inst.reports.text.terms import terms
from damage_inst.reports.text.totals import quantities_section


def sections(facts: Facts) -> list[Section]:
    found = (write(facts) for write in (summary, quantities_section, changes, scope, terms))
    return [section for section in found if section]
