from datetime import date

import pytest

from afterword.text.question_dates import find_periods

TODAY = date(2026, 3, 18)  # a Wednesday


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("what happened in March 2023?", "2023-03-01", "2023-03-31"),
        ("on 2024-05-01", "2024-05-01", "2024-05-01"),
        ("on the 3rd of June, 2023", "2023-06-03", "2023-06-03"),
        ("Oct. 13, 2023", "2023-10-13", "2023-10-13"),
        ("summer of 2022", "2022-06-01", "2022-08-31"),
        ("in 2021", "2021-01-01", "2021-12-31"),
        ("two weeks ago", "2026-03-01", "2026-03-07"),
        ("3 days ago", "2026-03-15", "2026-03-15"),
        ("in the past week", "2026-03-11", "2026-03-18"),
        ("the last 3 days", "2026-03-15", "2026-03-18"),
        ("last week", "2026-03-09", "2026-03-15"),
        ("last weekend", "2026-03-14", "2026-03-15"),
        ("last month", "2026-02-01", "2026-02-28"),
        ("Yesterday", "2026-03-17", "2026-03-17"),
        ("last Wednesday", "2026-03-11", "2026-03-11"),
        ("next Wednesday", "2026-03-25", "2026-03-25"),
        ("on 2 may 2023", "2023-05-02", "2023-05-02"),
        ("in mid-August 2023", "2023-08-01", "2023-08-31"),
        ("March of 2023", "2023-03-01", "2023-03-31"),
        ("December 1,2023", "2023-12-01", "2023-12-01"),
        ("the 2024-05 release", "2024-05-01", "2024-05-31"),
        ("last week's notes", "2026-03-09", "2026-03-15"),
        ("on Friday", "2026-03-13", "2026-03-13"),
        ("this Friday", "2026-03-20", "2026-03-20"),
        ("Tuesday last week", "2026-03-10", "2026-03-10"),
        ("the week before last", "2026-03-02", "2026-03-08"),
        ("in June last year", "2025-06-01", "2025-06-30"),
        ("a couple of days ago", "2026-03-16", "2026-03-16"),
        ("我在2024-05-01做了什么", "2024-05-01", "2024-05-01"),
        ("tomorrow", "2026-03-19", "2026-03-19"),
        ("next month", "2026-04-01", "2026-04-30"),
    ],
)
def test_a_question_names_a_period(question, first, last):
    (period,) = find_periods(question, TODAY)
    assert (str(period.first), str(period.last)) == (first, last)


def test_a_month_without_a_year_is_that_month_in_any_recent_year():
    periods = find_periods("in December", TODAY)
    assert {period.first.month for period in periods} == {12}
    assert {2020, 2025} <= {period.first.year for period in periods}


@pytest.mark.parametrize(
    "question",
    [
        "may I march on",
        "this may fail",
        "step 2 may fail",
        "port 2024",
        "why 9999-12-31?",
        "ask April about the Friday report",
        "done in two weeks",
        "2024-13-45",
        "999 years ago",
        "laſt weeK ago İn",
    ],
)
def test_other_words_and_impossible_dates_name_none(question):
    assert find_periods(question, TODAY) == []
