import pytest

from afterword.learning.curators.model.quotes import find_quote
from afterword.learning.curators.model.turns import turns_of
from tests.support.talk import batch_of


@pytest.mark.parametrize(
    ("said", "quote", "found"),
    [
        ("Hello. Always run tests + lint first. Thanks.", "always run tests+lint", "Always run tests + lint first."),
        ("你好。我不吃肉，也不喝酒。", "我不吃肉也不喝酒", "我不吃肉，也不喝酒。"),
        ("👍", "👍", "👍"),
        ("I use npm. Really.", ".", None),
        ("I use pnpm", "use npm", None),
    ],
)
def test_a_quote_is_found_in_any_case_and_punctuation(said, quote, found):
    (turn,) = turns_of(batch_of(said))
    excerpt = find_quote(quote, turn)
    assert (excerpt and excerpt.quote) == found
