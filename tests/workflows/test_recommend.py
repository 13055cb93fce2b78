import numpy as np
import pandas as pd
import pytest

import nearkin
from nearkin.workflows.recommend import Recommender

RATINGS = pd.DataFrame(
    [(user, film, 5.0) for user in ("ann", "bob", "cy") for film in (1, 2)]
    + [(user, film, 4.0) for user in ("di", "ed", "flo", "gus") for film in (3, 4)]
    + [("ann", 3, 1.0), ("Hal", 1, 4.5), ("hal", 5, 3.0)],
    columns=["who", "film", "stars"],
)
FILMS = {
    "genre": ["x"] * 6,
    "film": [6, 4, 3, 2, 1, None],
    "title": ["Unseen", "Heat", "Heat", "Alien 2", "Alien", "Lost"],
}
COLUMNS = {"user": "who", "item": "film", "rating": "stars"}


def ask(ratings=RATINGS, **options):
    return nearkin.recommend(ratings, **COLUMNS | options)


def test_a_user_gets_unseen_items_with_reasons_and_then_popular_ones():
    result = ask(items=FILMS, for_user="Hal")
    assert result.items == ["2", "3", "4", "5"]
    assert result.titles == ["Alien 2", "Heat", "Heat", "5"]
    assert result.reasons[:2] == ["because you rated Alien at 4.5", "popular, with 5 users"]


def test_a_four_among_fives_is_no_dislike():
    ratings = pd.concat([RATINGS[:6], pd.DataFrame([("di", 1, 4.0)], columns=RATINGS.columns)])
    assert ask(ratings, for_user="di").reasons == ["because you rated 1 at 4"]


def test_users_who_differ_in_case_are_different_people():
    assert "1" in ask(for_user="hal").items


@pytest.mark.parametrize("item", [1, "1", "Alien", "ALIEN"])
def test_an_item_is_named_by_id_or_title_and_a_disliked_one_is_not_like_it(item):
    [found] = ask(items=FILMS, like=item).to_json()["recommendations"]
    assert (found["item"], found["title"], found["reason"]) == ("2", "Alien 2", "3 users rated both")


def test_a_title_is_found_as_people_say_it():
    titles = ["Matrix, The (1999)", "Matrix Reloaded, The (2003)", "Heat (1995)", "Heat (1972)"]
    films = {"film": [1, 2, 3, 4], "title": titles}
    assert ask(items=films, like="the matrix").heading == "Items like Matrix, The (1999)"
    with pytest.raises(ValueError, match=r"'3' for 'Heat \(1995\)', '4' for 'Heat \(1972\)'"):
        ask(items=films, like="Heat")
    with pytest.raises(ValueError, match="Did you mean 'Matrix Reloaded, The"):
        ask(items=films, like="reloaded matrix")


def test_an_item_with_no_shared_rater_has_none_like_it():
    assert str(ask(like=5)) == "Items like 5: none."


def test_without_ratings_every_row_is_a_like():
    result = ask(rating=None, for_user="Hal")
    assert (result.items[:2], result.reasons[1]) == (["2", "3"], "because you chose 1")


def test_the_later_of_two_ratings_stands_and_gaps_are_left_out(caplog):
    extra = pd.DataFrame([("Hal", 1, 5.0), (None, 1, 5.0), ("Hal", 2, None)], columns=RATINGS.columns)
    messy = pd.concat([RATINGS, extra]).assign(when=np.arange(20, 0, -1))
    assert ask(messy, for_user="Hal").reasons[0] == "because you rated 1 at 5"
    assert "left out 2 rows with a gap" in caplog.text
    assert ask(messy, for_user="Hal", time="when").scores == pytest.approx(ask(for_user="Hal").scores)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"like": "alein"}, "Did you mean 'Alien'"),
        ({"like": "Heat"}, "by its id: '3' for 'Heat', '4' for 'Heat'"),
        ({"like": "Unseen"}, "Nobody"),
        ({"for_user": "anne"}, "Did you mean 'ann'"),
        ({"for_user": "ann", "like": 1}, "one of"),
        ({"for_user": "ann", "item": "who"}, "different columns"),
        ({"for_user": "ann", "items": {"film": [77], "title": ["x"]}}, "none of the rated items"),
        ({"score": "latest"}, "--time"),
        ({"score": "random"}, "5 ratings"),
        ({"score": "best"}, "random, latest"),
    ],
)
def test_bad_questions_are_refused_with_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        ask(**{"items": FILMS} | options)


def test_scoring_hides_the_held_ratings_from_the_recommender():
    # Each group shares five items, and ends on the same one, which no earlier rating can lead to.
    rows = [(user, 5 * (user // 10) + step, step) for user in range(100) for step in range(5)]
    recommender = Recommender(pd.DataFrame(rows, columns=["u", "i", "t"]), user="u", item="i", time="t")
    assert recommender.score("latest", k=1).recall == 0
    at_random = recommender.score("random", k=1)
    assert (at_random.recall, at_random.users) == (1, 100)
    assert at_random.popular_recall < 0.1
