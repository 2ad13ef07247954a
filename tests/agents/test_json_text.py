import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.agents.setup.json_text import loads, rewritten

values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 99) | st.text(max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)
layouts = st.sampled_from([None, 1, 4, "\t"])


@given(values, values, layouts)
def test_any_value_becomes_any_other_and_stays_strict_json(before, after, indent):
    assert json.loads(rewritten(json.dumps(before, indent=indent), after)) == after


@given(st.text("{}[]\",:/*\\'a1 \n", max_size=12))
def test_no_text_causes_anything_but_a_value_error(text):
    try:
        settings = loads(text)
    except ValueError:
        return
    assert rewritten(text, settings) == text


@pytest.mark.parametrize(
    "text",
    [
        '{"list": [1.50, -2e3], "url": "http://a/*b*/"}',
        '{\n\t"list": [],\n\t"z": 1\n}\n',
        '{\r\n  "list": [\r\n    1\r\n  ] // last\r\n}\r\n',
        "// head\n{\n  list: ['it\\'s', /* two */ 0x2,],\n  // z: 1,\n}\n",
        '{\n  "list": [ // none yet\n  ], /* a\n  b */\n  "z": 1 /* c */ // d\n  // e\n}',
    ],
)
def test_adding_and_removing_again_gives_the_same_bytes(text):
    wanted = copy.deepcopy(original := loads(text))
    wanted["list"].append({"ours": ["é"]})
    wanted["ours"] = {"a": "b"}

    added = rewritten(text, wanted)

    assert loads(added) == wanted
    assert added.count("\r\n") in (0, added.count("\n"))
    assert rewritten(added, original) == text


def test_a_comment_before_what_is_removed_swallows_nothing():
    assert loads(rewritten('{"a": 1, // note\n "b": 2}', {"a": 1})) == {"a": 1}


@pytest.mark.parametrize("text", ['{\n"a": 1\n"b": 2}', '{\n\n"a": }', "{}\n\nx", '{\n\n"a": "open}'])
def test_a_fault_names_its_line(text):
    with pytest.raises(ValueError, match="line 3"):
        loads(text)
