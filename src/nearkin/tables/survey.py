"""Going through a training table once, to decide the use of every column and encode it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nearkin.learn.features import Features
from nearkin.tables.assemble import assemble, each_column, matrix_features
from nearkin.tables.columns import USED, Column, Kind, Parsed
from nearkin.tables.findings import Findings
from nearkin.tables.infer import force_category, force_number, infer_input, infer_measurement
from nearkin.tables.options import Roles
from nearkin.tables.schema import Schema
from nearkin.tables.stand_ins import find_stand_ins
from nearkin.tables.table import Table
from nearkin.tables.target import label_type, settle_target
from nearkin.tables.text import quote

logger = logging.getLogger("nearkin")


@dataclass(frozen=True)
class Survey:
    schema: Schema
    features: Features
    target: Parsed | None
    gaps: dict[str, int]
    """How many values are missing, for each input column that lacks any."""


def survey(table: Table, roles: Roles, target: str | None, task: str | None) -> Survey:
    decided = _decided_kinds(table, roles, target)
    if task is None and target in decided:
        task = "regression" if decided[target] == Kind.NUMBER else "classification"
    others = [name for name in table.names if name != target]
    free = tuple(name for name in others if name not in decided)
    is_plain = all(decided[name] not in USED for name in others if name in decided)
    features = matrix_features(table, free) if is_plain else None
    if features:
        parsed = {name: Parsed(Column(name, decided.get(name, Kind.NUMBER))) for name in others}
    else:
        parsed = _parse_inputs(table, others, decided)
    if target and (measured := _measure_target(table, target, task)):
        parsed[target] = measured

    findings = Findings()
    if table.matrix is None:
        parsed |= _with_stand_ins([each for name, each in parsed.items() if name not in decided])
    parsed = {name: findings.clean(table, each) for name, each in parsed.items()}
    if target:
        parsed[target] = settle_target(table, target, parsed.get(target), task)
    findings.report()

    schema = _schema(table, [parsed[name].column for name in table.names], target, roles)
    features = features or assemble([parsed[name] for name in others], len(table))
    gaps = {name: count for name in others if (count := int(np.count_nonzero(parsed[name].absent)))}
    return Survey(schema, features, parsed[target] if target else None, gaps)


def _decided_kinds(table: Table, roles: Roles, target: str | None) -> dict[str, Kind]:
    named = {
        Kind.NUMBER: roles.numeric,
        Kind.CATEGORY: roles.categorical,
        Kind.IGNORED: roles.ignore,
        Kind.IDENTIFIER: () if roles.id is None else [roles.id],
    }
    decided: dict[str, Kind] = {}
    for kind, names in named.items():
        for name in table.find_all(names):
            if name == target and kind not in USED:
                raise ValueError(f"Column {quote(name)} is the target, so it cannot also be set aside.")
            if kind == Kind.CATEGORY and decided.get(name) == Kind.NUMBER:
                raise ValueError(f"Column {quote(name)} cannot be both numeric and categorical.")
            decided[name] = kind
    return decided


def _parse_inputs(table: Table, names: Sequence[str], decided: dict[str, Kind]) -> dict[str, Parsed]:
    def parse(name: str) -> Parsed:
        kind = decided.get(name, Kind.NUMBER if table.positions[name] < table.matrix_width else None)
        if kind is None:
            return infer_input(table, name)
        if kind in USED:
            return (force_number if kind == Kind.NUMBER else force_category)(table, name)
        return Parsed(Column(name, kind))

    parsed = dict(zip(names, each_column(parse, names, len(table)), strict=True))
    if not any(each.column.kind in USED for each in parsed.values()):
        # With nothing else to go by, 1, 2, 3 is the x of a y = f(x) rather than a row number.
        rescued = (infer_measurement(table, name) for name in names if name not in decided)
        parsed |= {each.column.name: each for each in rescued if each}
    return parsed


def _measure_target(table: Table, name: str, task: str | None) -> Parsed | None:
    return force_number(table, name) if task == "regression" else infer_measurement(table, name)


def _with_stand_ins(parsed: Sequence[Parsed]) -> dict[str, Parsed]:
    numbers = {each.column.name: each for each in parsed if each.column.kind == Kind.NUMBER}
    plain, possible = find_stand_ins({name: each.values for name, each in numbers.items()})
    for name, value in possible.items():
        logger.warning(
            f"Column {quote(name)} often has {value:.15g}, far from its other values. It is used as a "
            f"measurement; if it means missing, pass --missing={value:.15g}."
        )
    return {
        name: replace(numbers[name], column=replace(numbers[name].column, stand_ins=tuple(values)))
        for name, values in plain.items()
    }


def _schema(table: Table, columns: Sequence[Column], target: str | None, roles: Roles) -> Schema:
    identifiers = (column.name for column in columns if column.kind == Kind.IDENTIFIER)
    schema = Schema(
        tuple(columns),
        target,
        identifier=next(identifiers, None) if roles.id is None else table.find(roles.id),
        markers=table.origin.markers,
        has_header=table.origin.has_header,
        is_array=table.matrix is not None,
    )
    if not schema.inputs:
        raise ValueError(
            f"{table.origin.source} has no column to measure distances by. {schema.summary()}".replace(
                "\n", ". "
            )
            + ". Name one with --numeric or --categorical, or check the --separator."
        )
    if schema.target and schema.target.levels:
        return replace(schema, label_type=label_type(table.column(schema.target.name), schema.target.levels))
    return schema
