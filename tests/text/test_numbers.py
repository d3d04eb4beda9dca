from datetime import date

import pytest

from sandbox.text.mentions import folded, holds
from sandbox.text.prose import plain
from sandbox.text.units import measured, units_named


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [
        (2, ["Two of them", "two, maybe more"], ["You have two hundred contacts.", "twenty-two", "two point five"]),
        (200, ["two hundred"], ["two hundred and eight", "two hundred thousand"]),
        (208, ["Two hundred and eight.", "two hundred eight"], ["two hundred"]),
        (1200, ["one thousand, two hundred", "twelve hundred", "1.2k", "1 200"], ["one thousand"]),
        (85000, ["85 thousand", "eighty-five thousand"], ["85"]),
        (1, ["just one", "One."], ["the other one", "no one", "one hundred"]),
        (22.7, ["22,7 km", "twenty-two point seven"], ["22,700", "22, 7"]),
        (2.5, ["two and a half"], ["two"]),
        (37.5, ["$37 and 50 cents", "thirty-seven dollars and fifty cents"], ["$37 and 5 cents"]),
        (37, ["$37"], ["$37 and 50 cents"]),
        (-8, ["minus eight"], ["eight"]),
        (1974, ["nineteen seventy-four"], ["nineteen seventy"]),
        ("7305", ["7-3-0-5", "7 3 0 5", "seven three zero five"], ["7-3-0-6"]),
        ("15:30", ["half past three", "three thirty pm", "3:30 in the afternoon"], ["3:30 in the morning"]),
        ("08:45", ["a quarter to nine", "at eight forty-five"], ["a quarter past nine"]),
        (61, ["61 in the morning"], ["16"]),
        ("2031-04-21", ["the twenty-first of April", "April twenty-first"], ["the first of April"]),
    ],
)
def test_a_number_is_read_whole_in_words_or_digits(value, right, wrong):
    assert [text for text in (*right, *wrong) if holds(plain(text), value, date(2031, 3, 4))] == right


def test_a_number_has_the_unit_beside_it():
    found = measured("€5, **18**%, 3 miles, sixty degrees Fahrenheit, a 10-minute walk, 4 cats")
    assert [unit and unit.name for _, unit in found] == ["€", "%", "mi", "°f", "minute", None]
    assert {unit.name for unit in units_named('{"distance_km": 3, "unit": "F"}')} == {"km", "°f"}


def test_folding_never_multiplies_a_text_by_a_ligature():
    assert len(folded("\ufdfa" * 1000)) == 1000
