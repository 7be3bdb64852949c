"""Tiny random models, and the plain forward pass that the provider must agree with."""

import anyio
import torch
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, GenerateConfig
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast

CONTEXT = 1024
SYSTEM = ChatMessageSystem(content="You are calm, curious and fond of long walks. " * 3)
TEMPLATE = (
    "{% for message in messages %}<|start|>{{ message.role }}\n{{ message.content }}<|end|>"
    "{% endfor %}<|start|>assistant{{ '\n' }}"
)


def save_tiny_model(folder, model_type="llama", stored=torch.bfloat16, **overrides):
    """Save a two-layer model whose tokens are single bytes."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({letter: i for i, letter in enumerate(alphabet)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens(["<|start|>", "<|end|>"])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<|end|>")
    tokenizer.chat_template = TEMPLATE
    tokenizer.save_pretrained(folder)

    settings = {
        "vocab_size": len(tokenizer),
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 4 if model_type in ("gpt2", "gpt_neox") else 2,
        "max_position_embeddings": CONTEXT,
        # Large weights make attention sharp, so that a wrong key changes the answer.
        "initializer_range": 0.3,
        "bos_token_id": None,
        "pad_token_id": None,
        "eos_token_id": tokenizer.eos_token_id,
    }
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(
        AutoConfig.for_model(model_type, **settings | overrides)
    )
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.dim() == 1:  # Biases and norms start as constants, which hide mistakes.
                parameter.add_(torch.randn_like(parameter) * 0.1)
    model.to(stored).save_pretrained(folder)
    return folder


class Reference:
    """Reads the whole sequence anew for every token."""

    def __init__(self, name):
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)

    def prompt(self, messages):
        chat = [{"role": message.role, "content": message.text} for message in messages]
        return self.tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]

    def logprobs(self, tokens):
        with torch.no_grad():
            output = self.model(torch.tensor([tokens]), use_cache=False)
        return output.logits[0, -1].log_softmax(-1)

    def check(self, messages, output):
        """Assert that a greedy output has this model's tokens and top log probabilities."""
        tokens = self.prompt(messages)
        start = len(tokens)
        assert output.usage.input_tokens + output.usage.input_tokens_cache_read == start
        for step in output.choices[0].logprobs.content:
            values, best = self.logprobs(tokens).topk(5)
            assert step.token == self.tokenizer.decode(best[:1])
            actual = torch.tensor([top.logprob for top in step.top_logprobs])
            torch.testing.assert_close(actual, values, atol=1e-3, rtol=0)
            tokens.append(int(best[0]))
        assert output.usage.output_tokens == len(tokens) - start > 0
        assert output.completion == self.tokenizer.decode(tokens[start:], skip_special_tokens=True)


def greedy(max_tokens=4, **options):
    return GenerateConfig(
        temperature=0, max_tokens=max_tokens, logprobs=True, top_logprobs=5, **options
    )


def chat(text):
    return [SYSTEM, ChatMessageUser(content=text)]


def ask(model, messages, config):
    return ask_together(model, [(messages, config)])[0]


def ask_together(model, calls, keep_errors=False):
    results = [None] * len(calls)

    async def call(index, messages, config):
        try:
            results[index] = await model.generate(messages, config=config)
        except Exception as error:
            results[index] = error

    async def run():
        with anyio.fail_after(120):
            async with anyio.create_task_group() as group:
                for index, (messages, config) in enumerate(calls):
                    group.start_soon(call, index, messages, config)

    anyio.run(run)
    for result in results:
        if isinstance(result, Exception) and not keep_errors:
            raise result
    return results
