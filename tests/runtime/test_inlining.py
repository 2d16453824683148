from rea_env.jsonvalue import ABSENT
from rea_env.model.expressions import Choice, Const, First, Read, apply
from rea_env.model.model import Model
from rea_env.runtime.plans import inlining
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.store import Base, Store


def evaluate(expression, **variables):
    return Interpreter(Model({}, {}, {}, {}, {}, 0), Store(Base({}))).evaluate(expression, variables)


def test_captured_text_stays_out_of_the_source(monkeypatch):
    sources, maker = [], inlining._maker
    monkeypatch.setattr(inlining, "_maker", lambda text, count: sources.append(text) or maker(text, count))
    text = "') or quit('"
    choice = Choice(Read("input", (text,)), ((text, Const(text)),), Read(text))
    assert evaluate(choice, input={text: text}) == text
    assert sources and "quit" not in "".join(sources)


def test_an_expression_may_be_deeper_than_pythons_parser_takes():
    total = Read("input", ("n",))
    for _ in range(120):
        total = apply("add", First((Read("nothing"), total)), Const(1))
    assert evaluate(total, input={"n": 5}) == 125


def test_options_and_cases_are_tried_in_order():
    option = First((Read("input", ("a",)), Read("input", ("b",))))
    choice = Choice(option, (("1", Const("one")), ("1", Const("again")), ("2", Const("two"))), option)
    sent = [{"a": 1, "b": 2}, {"b": 2}, {"a": None, "b": 2}, {}]
    assert [evaluate(choice, input=each) for each in sent] == ["one", "two", None, ABSENT]
