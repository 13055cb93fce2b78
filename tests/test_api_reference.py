import doctest
import inspect

import pytest

from docs import generate_api

PUBLIC = {name: item for items in generate_api.public_names().values() for name, item in items.items()}
WITH_EXAMPLES = [name for name, item in PUBLIC.items() if ">>>" in item.__doc__]


def test_the_page_is_current():
    assert generate_api.PAGE.read_text("utf-8") == generate_api.page(), "Run: python -m docs.generate_api"


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_run_as_written(name):
    item = PUBLIC[name]
    example = doctest.DocTestParser().get_doctest(item.__doc__, vars(inspect.getmodule(item)), name, None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0
