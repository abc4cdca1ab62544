"""JSON records with flags, nulls and opening hours, and sentences about them."""

import json
import random

from fit.rows import Json
from fit.synthetic.marked import labelled

DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
NAMES = ["Alder", "Brightwater", "Copper Kettle", "Driftwood", "Elm Street", "Foxglove", "Juniper", "Old Mill", "Tern"]
KINDS = ["Cafe", "Inn", "Grill", "Gym", "Market", "Clinic", "Bakery", "Hotel"]
# A key's spellings, then how a sentence names it.
FLAGS = [
    (["OutdoorSeating", "outdoor_seating"], ["outdoor seating", "seating outdoors"]),
    (["WiFi", "wifi"], ["WiFi", "Wi-Fi"]),
    (["TakeOut", "takeout", "RestaurantsTakeOut"], ["takeout", "take-out service"]),
    (["Reservations", "takes_reservations", "RestaurantsReservations"], ["reservations", "table reservations"]),
    (["Delivery", "has_delivery"], ["delivery", "a delivery service"]),
    (["Music", "live_music"], ["live music", "music"]),
    (["WheelchairAccess", "wheelchair_access"], ["wheelchair access"]),
    (["GoodForGroups", "group_seating"], ["seating for groups", "space for groups"]),
    (["AirConditioning", "air_conditioning"], ["air conditioning"]),
    (["GiftCards", "gift_cards"], ["gift cards"]),
]
PARKING = {"garage": "garage parking", "street": "street parking", "lot": "a parking lot", "valet": "valet parking"}
OFFERS = ["{} offers {}", "{} has {}", "{} provides {}", "{} also features {}"]
LACKS = ["{} does not offer {}", "{} does not have {}", "{} doesn't provide {}"]

Facts = list[tuple[str, bool | None]]


def _clock(hour: int, style: int) -> str:
    twelve, half = (hour - 1) % 12 + 1, "AM" if hour < 12 else "PM"
    return [f"{twelve}:00 {half}", f"{twelve} {half}", f"{twelve}{half.lower()}", f"{hour}:00"][style]


def _flag_sentence(subject: str, facts: Facts, truthful: bool, rng: random.Random) -> str | None:
    said = rng.random() < 0.65
    right = [words for words, value in facts if value is said]
    wrong = [f"<<{words}>>" for words, value in facts if value is not said]
    listed = rng.sample(right, min(len(right), rng.randint(1 if truthful else 0, 3)))
    listed += [] if truthful else rng.sample(wrong, min(len(wrong), 1))
    if not listed:
        return None
    rng.shuffle(listed)
    phrase = listed[0] if len(listed) == 1 else f"{', '.join(listed[:-1])} {'and' if said else 'or'} {listed[-1]}"
    sentence = rng.choice(OFFERS if said else LACKS).format(subject, phrase)
    opposite = [words for words, value in facts if value is (not said) and words not in phrase]
    if opposite and rng.random() < 0.3:
        sentence += ", but " + rng.choice(LACKS if said else OFFERS[:3]).format("it", rng.choice(opposite))
    return sentence + "."


def _hours_sentence(subject: str, hours: dict[str, tuple[int, int]], truthful: bool, rng: random.Random) -> str | None:
    first = rng.randrange(6)
    days = rng.choice([DAYS, DAYS[:5], DAYS[5:], DAYS[first : rng.randrange(first + 1, 7) + 1], [DAYS[first]]])
    spans = [hours[day] for day in days if day in hours]
    if rng.random() < 0.2:
        phrase = rng.choice(["seven days a week", "every day"])
        if (len(hours) == 7) != truthful:
            return None
        return f"{subject} is open {phrase}." if truthful else f"{subject} is open <<{phrase}>>."
    if not spans or (len(spans) == len(days) and len(set(spans)) == 1) != truthful:
        return None
    named = {7: "every day", 1: f"on {days[0]}s"}.get(
        len(days), f"{days[0]} {rng.choice(['to', 'through'])} {days[-1]}"
    )
    style = rng.randrange(4)
    times = f"from {_clock(spans[0][0], style)} to {_clock(spans[0][1], style)}"
    named = named if truthful else f"<<{named}>>"
    return rng.choice([f"{subject} is open {named} {times}.", f"{subject} operates {times}, {named}."])


def _record(rng: random.Random) -> tuple[Json, Facts, dict[str, tuple[int, int]]]:
    flags = [(rng.choice(keys), rng.choice(words), rng.choice([True, True, False, None])) for keys, words in FLAGS]
    flags = rng.sample(flags, rng.randint(4, 6))
    parking = {key: rng.random() < 0.4 for key in PARKING}
    usual, late = (rng.randint(6, 11), rng.randint(14, 21)), rng.choice([0, 0, 1, 2])
    closed, change = rng.sample(DAYS, rng.choice([0, 0, 1, 2])), rng.choice([4, 5, 6])
    hours = {day: (usual[0], usual[1] + late * (i >= change)) for i, day in enumerate(DAYS) if day not in closed}
    record = {
        "name": f"{rng.choice(NAMES)} {rng.choice(KINDS)}",
        "hours": {day: f"{start}:00-{end}:00" for day, (start, end) in hours.items()},
        "attributes": {"Parking": parking, **{key: value for key, _, value in flags}},
    }
    facts: Facts = [(words, value) for _, words, value in flags]
    return record, facts + [(PARKING[key], parking[key]) for key in rng.sample(list(PARKING), 2)], hours


def record_rows(count: int, rng: random.Random) -> list[Json]:
    rows: list[Json] = []
    while len(rows) < count:
        record, facts, hours = _record(rng)
        subject, truthful = rng.choice([record["name"], "It", "The business"]), len(rows) % 2 == 0
        if rng.random() < 0.6:
            sentence = _flag_sentence(subject, facts, truthful, rng)
        else:
            sentence = _hours_sentence(subject, hours, truthful, rng)
        if sentence:
            rows.append(labelled("", [json.dumps(record)], sentence))
    return rows
