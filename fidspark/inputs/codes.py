"""Settle which codes and units of a long table are the variables, from the real data."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pyspark.sql.functions import expr

from fidspark.errors import InputError
from fidspark.inputs import sql
from fidspark.inputs.defaults import ID_NAME
from fidspark.inputs.layout import Layout
from fidspark.inputs.values import is_listed
from fidspark.inputs.variables import ACCUMULATED, LongRows, codes_of, covariate_code, is_coded
from fidspark.spec.data import Variable

DEFAULT_CODES = 20
MOST_CODES = 100_000


class Tally(NamedTuple):
    code: str
    unit: str
    rows: int
    numbers: int


class Term(NamedTuple):
    code: str
    name: str | None
    alias: str | None


def coded_variables(layout: Layout) -> list[Variable]:
    """The config's variables with their codes, units and names filled in; by default, the commonest numeric codes."""
    spec, tables = layout.spec, layout.tables["events"]
    coded = [variable for variable in spec.variables if any(is_coded(layout, table, variable) for table in tables)]
    covariates = {each.name: code for each in spec.covariates if (code := covariate_code(layout, each))}
    terms = _terms(layout, [code for variable in coded for code in codes_of(variable)])
    found = {variable.name: _by_vocabulary(variable, terms) for variable in coded}
    wanted = [*(code for variable in found.values() for code in codes_of(variable)), *covariates.values()]
    census = _census(layout, wanted if spec.variables else None)
    for name, code in covariates.items():
        _tallies_of(layout, census, [code], f"covariates.{name}")
    if not spec.variables:
        codes = [code for code in _numeric_codes(census) if code not in covariates.values()]
        # A code that is also a column's name would otherwise be taken for that column.
        found = {c: Variable(name=c, codes=(c,) if layout.holding(c) else None) for c in codes[:DEFAULT_CODES]}
    found = {key: _in_one_unit(layout, variable, census) for key, variable in found.items()}
    found = dict(zip(found, _named(layout, list(found.values())), strict=True))
    return [found.get(variable.name, variable) for variable in spec.variables] or list(found.values())


def _census(layout: Layout, wanted: list[str] | None) -> list[Tally]:
    if wanted == []:
        return []
    frames = []
    for table in filter(layout.is_long, layout.tables["events"]):
        long = LongRows(layout, table)
        needs_numbers = long.names.value and (wanted is None or long.unit or layout.spec.standard)
        is_number = f"NOT isnan(coalesce({long.number}, {sql.UNREADABLE}))" if needs_numbers else "FALSE"
        rows = table.rows.where(is_listed(long.code, wanted) if wanted else f"{long.code} IS NOT NULL")
        frames.append(
            rows.selectExpr(f"{long.code} AS code", f"{long.unit or sql.literal('')} AS unit", f"{is_number} AS n")
        )
    counted = sql.stack(frames)
    counted = counted.groupBy("code", "unit").agg(expr("count(*) AS rows"), expr("count_if(n) AS numbers"))
    ranked = counted.orderBy(["numbers", "rows", "code", "unit"], ascending=[False, False, True, True])
    return [Tally(*row) for row in ranked.limit(MOST_CODES).collect()]


def _tallies_of(layout: Layout, census: list[Tally], codes: Sequence[str], key: str) -> list[Tally]:
    whole, prefixes = set(codes), tuple(code[:-1] for code in codes if code.endswith("*"))
    tallies = [tally for tally in census if tally.code in whole or tally.code.startswith(prefixes)]
    if not tallies:
        assert layout.spec.long
        raise InputError(
            f"`{key}` names `{codes[0]}`, which is not a column, nor a code in `{layout.spec.long.variable}`.",
            "Check its spelling and letter case. `fidspark init TABLE` lists the commonest codes.",
        )
    return tallies


def common_codes(layout: Layout) -> list[str]:
    return _numeric_codes(_census(layout, None))


def _numeric_codes(census: list[Tally]) -> list[str]:
    """Commonest first. In OMOP the code 0 is whatever could not be mapped."""
    codes = dict.fromkeys(tally.code for tally in census if 2 * tally.numbers > tally.rows)
    return [code for code in codes if code != "0" and not ID_NAME.search(code)]


def _in_one_unit(layout: Layout, variable: Variable, census: list[Tally]) -> Variable:
    if variable.codes and variable.kind in ("flag", "count"):
        return variable  # a code list may well match nothing
    tallies = _tallies_of(layout, census, codes_of(variable), f"variables.{variable.name}")
    if variable.kind in ("flag", "count", "category"):
        return variable
    if layout.spec.standard == "meds":
        return _in_one_meds_unit(variable, tallies)
    if not (layout.spec.long and layout.spec.long.unit) or variable.unit_code is not None:
        return variable
    units = list(dict.fromkeys(tally.unit for tally in tallies))
    if variable.unit:
        spellings = {term.code for term in _terms(layout, [variable.unit])} | {variable.unit}
        units = [unit for unit in units if unit in spellings]
    if not units:
        raise InputError(
            f"`variables.{variable.name}` has no values in the unit `{variable.unit}`.",
            "Spell the unit as the table does, or leave `unit` out to take the commonest.",
        )
    return variable.model_copy(update={"unit_code": units[0]})


def _in_one_meds_unit(variable: Variable, tallies: list[Tally]) -> Variable:
    """A MEDS code ends in its unit, so a prefix may span several. Codes that are listed in full are meant to."""
    if variable.kind in ACCUMULATED or not any(code.endswith("*") for code in codes_of(variable)):
        return variable
    unit = tallies[0].code.rsplit("//", 1)[-1]
    codes = tuple(tally.code for tally in tallies if tally.code.rsplit("//", 1)[-1] == unit)
    return variable.model_copy(update={"codes": codes})


def _terms(layout: Layout, keys: list[str]) -> list[Term]:
    """The vocabulary's entries that have one of these as their code, name or alias."""
    if not (layout.vocabulary and keys):
        return []
    columns = [layout.vocabulary.need(name, "vocabulary").as_text for name in Term._fields]
    rows = layout.vocabulary.rows.where(sql.any_of(is_listed(column, keys) for column in columns))
    return sorted((Term(*row) for row in rows.selectExpr(*columns).collect()), key=lambda term: term.code)


def _by_vocabulary(variable: Variable, terms: list[Term]) -> Variable:
    """Names and source codes, such as the LOINC code 8867-4, become the codes that the table holds."""
    known = {term.code for term in terms}
    codes: list[str] = []
    for key in codes_of(variable):
        meant = [
            term.code
            for term in terms
            if key in (term.name, term.alias) or (key.endswith("*") and (term.alias or "").startswith(key[:-1]))
        ]
        codes += meant if meant and key not in known else [key]
    return variable if tuple(codes) == codes_of(variable) else variable.model_copy(update={"codes": tuple(codes)})


def _named(layout: Layout, variables: list[Variable]) -> list[Variable]:
    """Show a variable that the config knows only by its code under the vocabulary's name, and with its unit."""
    keys = [key for variable in variables for key in (variable.name, variable.unit_code) if key]
    terms = {term.code: term for term in _terms(layout, keys)}
    cohorts = {rule.variable for rule in layout.spec.dtw.cohorts.values()}
    names = {each.name: terms[each.name].name for each in variables if each.name in terms and each.name not in cohorts}
    taken = Counter([*names.values(), *(variable.name for variable in layout.spec.variables)])
    named = []
    for variable in variables:
        unit = terms[variable.unit_code].alias if variable.unit_code in terms else variable.unit_code
        changes: dict[str, object] = {"unit": variable.unit or unit or None}
        if not variable.codes and (name := names.get(variable.name)):
            changes |= {"name": name if taken[name] == 1 else f"{name} ({variable.name})", "codes": (variable.name,)}
        named.append(variable.model_copy(update=changes))
    return named
