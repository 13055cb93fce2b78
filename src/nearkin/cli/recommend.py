"""nearkin recommend"""

from typing import Annotated, Any

import typer

from nearkin.cli.options import MODEL, READING, Group, Json, Output, option, with_options
from nearkin.cli.results import Destinations

QUESTION: Group = {
    "for_user": option(str, "USER", "Show the best items that this user has not rated.", "--for"),
    "like": option(str, "ITEM", "Show the items most like this id or title."),
    "score": option(str, "random|latest", "Hold out a fifth of each user's ratings, and try to find them."),
    "k": option(int, "K", "How many items. Default: 10.", "--k", "-k"),
    "seed": MODEL["seed"],
}
RATINGS: Group = {
    "rating": option(str, "COLUMN", "The ratings. Without it, every row counts as a like."),
    "time": option(str, "COLUMN", "When each rating was given."),
    "items": option(str, "FILE", "A table of the items' ids and titles."),
    "title": option(str, "COLUMN", "The titles in that table. Default: title, name or the second."),
}


@with_options(QUESTION, RATINGS, READING)
def recommend(
    ratings: Annotated[str, typer.Argument(metavar="RATINGS", help="A table with a row for each rating.")],
    user: Annotated[str, typer.Option(metavar="COLUMN", help="Who gave each rating.")],
    item: Annotated[str, typer.Option(metavar="COLUMN", help="What was rated.")],
    json: Json = False,
    output: Output = None,
    **options: Any,
) -> None:
    """Recommend items to a user, or items like another, each with its reason."""
    from nearkin.workflows.recommend import recommend

    destinations = Destinations([ratings, options.get("items")], json, output)
    destinations.send(recommend(ratings, user=user, item=item, **options))
