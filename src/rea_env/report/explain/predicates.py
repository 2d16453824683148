"""Words for the tests that guards and choices apply."""

#: How each test reads when it holds, and when it does not.
TESTS = {
    "absent": ("{0} does not exist", "{0} exists"),
    "blank": ("{0} is missing or blank", "{0} has a value"),
    "equal": ("{0} is {1}", "{0} is not {1}"),
    "has_other": ("one of {0} is not {1} itself", "{0} include no other than {1}"),
    "is_negative": ("{0} is negative", "{0} is not negative"),
    "is_moment": ("{0} is a date", "{0} is not a date"),
    "mentions": ("{0} mentions {1}", "{0} does not mention {1}"),
}
