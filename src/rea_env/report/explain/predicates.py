"""Words for the tests that guards and choices apply."""

#: How each test reads when it holds, and when it does not.
TESTS = {
    "absent": ("{0} does not exist", "{0} exists"),
    "blank": ("{0} is missing or blank", "{0} has a value"),
    "equal": ("{0} is {1}", "{0} is not {1}"),
    "has_other": ("one of {0} is not {1} itself", "{0} include no other than {1}"),
    "is_negative": ("{0} is negative", "{0} is not negative"),
    "either": ("{0} or {1}", "neither {0} nor {1}"),
    "includes": ("{0} include {1}", "{0} do not include {1}"),
    "is_one_of": ("{0} is one of {1}", "{0} is none of {1}"),
    "is_kind": ("the type of {0} is one of {1}", "the type of {0} is none of {1}"),
    "passes_for": ("{0} can be read as one of {1}", "{0} can be read as none of {1}"),
    "has_form": ("{0} has the form {1}", "{0} does not have the form {1}"),
    "has_stranger": ("{0} holds a name that no field has", "{0} holds only names of fields"),
    "exceeds": ("{0} is beyond {1}", "{0} is not beyond {1}"),
    "reaches": ("{0} is at least {1}", "{0} is less than {1}"),
    "is_moment": ("{0} is a date", "{0} is not a date"),
    "mentions": ("{0} mentions {1}", "{0} does not mention {1}"),
}
