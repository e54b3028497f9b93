"""The part of a plan that is too slow for a keystroke: fixes for memory, and what other fixes really do and cost."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.findings import Finding, Fix, InputError
from rltui.planning.checks.memory import MENDED_BY_FIT
from rltui.planning.consequences import weighed
from rltui.planning.fit.search import fit
from rltui.planning.fit.trials import Trials

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.planning.plan import Plan


def needs_advice(plan: Plan) -> bool:
    return not plan.advised and any(finding.id in MENDED_BY_FIT or _sets_keys(finding) for finding in plan.findings)


def with_advice(plan: Plan, facts: Facts) -> Plan:
    trials = Trials.of(plan, facts)
    found = fit(plan.launch, facts) if any(finding.id in MENDED_BY_FIT for finding in plan.findings) else None

    def priced(fix: Fix) -> Fix:
        changes = {**fix.computed, **fix.set}
        return replace(fix, peak_gib=trials.at(changes).memory.peak_gib) if trials is not None and changes else fix

    def checked(fix: Fix) -> Fix:
        try:
            return weighed(plan, facts, fix)[0] if fix.set else fix
        except InputError:  # Applying it will say why.
            return fix

    def advised(finding: Finding) -> Finding:
        if found and finding.id in MENDED_BY_FIT:
            fixes = tuple(option.fix for option in found.options if found.needed)
            worth_saying = found.gpus_needed or not fixes
            return replace(finding, fixes=(*fixes, Fix(found.summary)) if worth_saying else fixes)
        fixes = tuple(map(checked, finding.fixes))
        return replace(finding, fixes=tuple(map(priced, fixes)) if finding.category == "sequence-length" else fixes)

    return replace(plan, findings=tuple(map(advised, plan.findings)), advised=True)


def _sets_keys(finding: Finding) -> bool:
    return any(fix.set for fix in finding.fixes)
