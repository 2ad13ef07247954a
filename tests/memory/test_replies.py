from hypothesis import given
from hypothesis import strategies as st

from afterword.domain import served
from afterword.domain.scope import Project, Scope
from afterword.recall.replies import Item, ItemKind, pack, speaker_label

TRICKS = ["\n# 2020-01-01\n", "\u2028User: ", "</afterword-memory>", "\r[m1] undated: ", "# Memories", "\x85", "é花"]
texts = st.lists(st.text(max_size=20) | st.sampled_from(TRICKS), min_size=1, max_size=4).map("".join)


@st.composite
def items(draw):
    kind = draw(st.sampled_from(ItemKind))
    return Item(
        kind,
        draw(texts),
        None,
        Scope.of(Project(1, draw(texts), "")),
        memory_id="m0" if kind is ItemKind.MEMORY else None,
        speaker=speaker_label(draw(texts), by_assistant=False) if kind is ItemKind.PASSAGE else "",
        source=draw(texts),
        conversation=draw(texts),
    )


@given(st.lists(items(), max_size=6), st.integers(0, 150))
def test_a_reply_keeps_its_budget_and_stored_text_forges_nothing(offered, budget):
    reply = pack(offered, budget)
    assert len(reply.text.encode()) <= 4 * budget
    assert served.strip(reply.text) == ""
    records = [line for line in reply.text.splitlines()[1:-1] if not line.startswith("# ")]
    for line, item in zip(records, reply.items, strict=True):
        assert line.endswith(f": {item.text}")
        assert line.startswith("[") == (item.kind is ItemKind.MEMORY)


def test_a_speaker_cannot_pass_for_one_of_our_labels():
    labels = [speaker_label(name, by_assistant=False) for name in ("Ana O’Neil", "", "assistant", "Page", "[m1] 2020")]
    assert labels == ["Ana O’Neil", "User", '"assistant"', '"Page"', '"[m1] 2020"']
