"""One real step of GRPOTrainer, on a model so small that it is made here."""

import json

import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoTokenizer, PreTrainedTokenizerFast, Qwen3Config, Qwen3ForCausalLM
from transformers.utils import get_json_schema
from trl import GRPOConfig
from trl.chat_template_utils import qwen3_chat_template

import rea_env
from rea_env.trainers.trl import Training, _rollout_class
from tests import recordings

MARKS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]


def tools_of(rollout):
    return [getattr(rollout, name) for name in dir(rollout) if name[0] != "_" and name != "reset"]


def transcript(training, price):
    rollout = training.environment_factory()
    rollout.reset(**training.dataset[0])
    arguments = {"id": "1", "body": {"price": price}}
    call = {"type": "function", "function": {"name": "patch_books_by_id", "arguments": arguments}}
    return [
        *training.dataset[0]["prompt"],
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "name": "patch_books_by_id", "content": rollout.patch_books_by_id(**arguments)},
        {"role": "assistant", "content": "Done."},
    ]


def undecided_model(training, folder):
    """A model that has learned two rollouts by heart: one with the right price, and one with a wrong one."""
    transcripts = [transcript(training, price) for price in (20, 19)]
    tools = tools_of(training.environment_factory())
    pieces = ByteLevelBPETokenizer()
    # Whole lines as tokens keep the tool list short.
    pieces.train_from_iterator([json.dumps(transcripts)] * 2, vocab_size=600, special_tokens=MARKS)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces, pad_token=MARKS[0], eos_token=MARKS[2])
    tokenizer.chat_template = qwen3_chat_template
    tokenizer.add_tokens([json.dumps(get_json_schema(tool), ensure_ascii=False) for tool in tools])
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 2, "num_key_value_heads": 2}
    config = Qwen3Config(vocab_size=len(tokenizer) + 8, num_hidden_layers=2, head_dim=32, **sizes)
    for part in (config, tokenizer):
        part.save_pretrained(folder)
    # As the trainer will read it.
    tokenizer = AutoTokenizer.from_pretrained(folder)
    batch = tokenizer.apply_chat_template(transcripts, tools=tools, padding=True, return_tensors="pt")
    torch.manual_seed(0)
    model = Qwen3ForCausalLM(config)
    optimizer = torch.optim.Adam(model.parameters(), 0.003)
    for _ in range(150):
        model(**batch, labels=batch["input_ids"]).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    return model


def test_the_documented_training_takes_a_step_towards_the_reward(documented, tmp_path):
    rows = (tmp_path / "tasks.jsonl").read_text().splitlines()
    (tmp_path / "tasks.jsonl").write_text(rows[0])
    before = undecided_model(Training("my-env", "tasks.jsonl"), "model")
    config = GRPOConfig(
        "out",
        max_steps=1,
        logging_steps=1,
        num_generations=8,
        learning_rate=0.001,
        max_completion_length=400,
        max_tool_calling_iterations=2,
        top_p=0.9,
        use_cpu=True,
        bf16=False,
        report_to="none",
    )
    scope = {"model": "model", "config": config}
    exec(documented("TRL", "python"), scope)
    step = scope["trainer"].state.log_history[0]
    assert step["tools/call_frequency"] == 1 and step["tools/failure_frequency"] == 0
    assert 0 < step["reward"] < 1 and step["grad_norm"] > 0
    assert not torch.equal(before.lm_head.weight, scope["trainer"].model.lm_head.weight)


def test_a_reply_is_graded_and_a_crash_is_left_out(script):
    training = Training("my-env", "tasks.jsonl")
    rollouts = [training.environment_factory() for _ in training.dataset]
    for rollout, row in zip(rollouts, training.dataset, strict=True):
        rollout.reset(**row)
        for name, arguments in script(row["prompt"][-1]["content"]):
            getattr(rollout, name)(**arguments)
    completions = [[{"role": "assistant", "content": "312"}]] * 3
    assert training.reward(completions=completions, environments=rollouts) == [1, 1, None]


@pytest.mark.parametrize("application", ["directus", "ghost", "gitea", "redmine"])
def test_every_tool_and_argument_of_a_real_application_is_offered(application):
    environment = rea_env.load(recordings.session(application), answers="plain")
    rollout = _rollout_class(environment)()
    offered = [get_json_schema(tool)["function"]["parameters"]["properties"] for tool in tools_of(rollout)]
    listed = [tool["inputSchema"].get("properties", {}) for tool in environment.tools]
    assert sorted(map(len, offered)) == sorted(map(len, listed))
