"""One row typed on the command line."""

import csv
import re

from nearkin.tables.text import quote


def parse_values(text: str) -> dict[str, str] | list[str]:
    """`5.1,3.5` as a list and `a=5.1,b=3.5` as a dict. Semicolons may divide values that have commas."""
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    only_numbers = re.fullmatch(r"[-+.\deE ]+", text)
    separator = next((mark for mark in "\t;" if mark in text), " " if only_numbers else ",")
    cells = [
        cell.strip()
        for cell in next(csv.reader([text.replace("\n", " ")], delimiter=separator, skipinitialspace=True))
    ]
    if not cells:
        raise ValueError("--values is empty. Write the row as 5.1,3.5,1.4,0.2 or as name=value,...")
    if "=" not in cells[0][1:] or cells[0].startswith(("<=", ">=")):
        return cells
    row: dict[str, str] = {}
    name = ""
    for cell in cells:
        if "=" in cell:
            name, value = (part.strip() for part in cell.split("=", 1))
            if name in row:
                raise ValueError(f"--values names {quote(name)} twice.")
            row[name] = value
        elif row[name].startswith('"') and not row[name].endswith('"'):
            row[name] += f"{separator} {cell}"
        elif cell:
            raise ValueError(
                f"{quote(cell)} in --values has no name. Write name=value, quoted if it has a comma."
            )
    return {name: value.strip('"') for name, value in row.items()}
