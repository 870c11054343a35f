"""The part that each set of pictures plays. A set that is not named here holds picked leaves."""

LAB, PHONE = "leafsnap-small-lab", "leafsnap-small-field"
NOT_LEAVES = "not-a-leaf"
UNSEEN = "others"
"""Further pictures without a leaf, which are only scored."""
DRAWN = "drawn"
TREES, CROPS, STRANGERS = "trees-outdoors", "crops-outdoors", "plantnet-singles"
SHEETS = "herbarium"
"""Whole sheets without names, directly in their folder."""
OUTDOORS = (TREES, CROPS, STRANGERS, "on-plant", "herbs-potted", SHEETS, "genera-mixed")
SCORED_ONLY = ("genera-on-white", "genera-mixed")
MASKED = ("uci", "on-plant")
"""Their authors drew masks."""
LEFT_OUT = ("crops-boxed",)
"""It repeats pictures of another set."""
OUTDOOR_TEST_REFERENCES = ("swedish", "uci", "flavia-scans", "leafsnap-field", PHONE, "crops-picked")
OUTDOOR_TEST_OTHERS = (TREES, "on-plant", "herbs-potted")
CAMERAS = {
    "leafsnap-lab": LAB,
    "leafsnap-field": PHONE,
    "flavia-grey": "flavia",
    "flavia-scans": "flavia",
}
"""Sets that come from one source, and so are left out together."""


def source_of(name: str) -> str:
    return CAMERAS.get(name, name)
