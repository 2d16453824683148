import json

from inspect_ai.model import ModelOutput, ModelUsage, get_model


def test_the_documented_evaluation(documented, script):
    def answer(messages, tools, *_):
        if messages[-1].role == "tool":
            pages = json.loads(messages[-1].text).get("body", {}).get("pages")
            return ModelOutput.from_content("mockllm", f"It has {pages} pages.")
        [(name, arguments)] = script(messages[-1].text)
        assert name in {tool.name for tool in tools}
        return ModelOutput.for_tool_call("mockllm", name, arguments)

    def counted(*request):
        # Without a count of its own, the mock downloads a tokenizer.
        return answer(*request).model_copy(update={"usage": ModelUsage()})

    scope = {"model": get_model("mockllm/model", custom_outputs=counted)}
    exec(documented("Inspect AI", "python"), scope)
    [log] = scope["logs"]
    assert log.status == "success", log.error
    [score] = log.results.scores
    assert (score.metrics["accuracy"].value, score.scored_samples, score.unscored_samples) == (1, 2, 1)


def test_an_idle_model_scores_nothing(documented):
    idle = ModelOutput.from_content("mockllm", "Done.").model_copy(update={"usage": ModelUsage()})
    scope = {"model": get_model("mockllm/model", custom_outputs=lambda *_: idle)}
    exec(documented("Inspect AI", "python"), scope)
    [score] = scope["logs"][0].results.scores
    assert (score.metrics["accuracy"].value, score.scored_samples) == (0, 3)
