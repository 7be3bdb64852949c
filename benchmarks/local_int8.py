"""How far 8-bit weights change what a model answers, beside the packed 16-bit ones.

Each is compared with plain float32: on the option probabilities of questionnaire items, and on
greedy replies. torch's 8-bit layers have a scale for each row, and round their inputs too. Rounding
the weights alone is the mildest form that a library could offer. Neither touches the output layer.
"""

import warnings
from copy import deepcopy

import click
import torch
from local_workloads import MODEL
from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic
from transformers import AutoModelForCausalLM, AutoTokenizer

from inspect_persona import load_instrument
from inspect_persona._conversation.plan import built_in_scripts
from inspect_persona.local._loading import pack_linear_layers

OPTIONS = ("No", "Unlikely", "Maybe", "Probably", "Definitely")
QUESTION = f"Does this describe you? Answer with one word: {', '.join(OPTIONS)}."
ITEMS, REPLY_TOKENS = 30, 24


def in_8_bits(model) -> None:
    settings = {torch.nn.Linear: per_channel_dynamic_qconfig}
    quantize_dynamic(model.model, settings, inplace=True)


def round_weights(model) -> None:
    """With a scale for every 32 weights, as llama.cpp's Q8_0 has. All arithmetic stays float32."""
    for layer in model.model.modules():
        if isinstance(layer, torch.nn.Linear):
            blocks = layer.weight.view(-1, 32)
            step = blocks.abs().amax(1, keepdim=True).clamp(min=1e-30) / 127
            blocks.copy_((blocks / step).round() * step)


def readings(model, tokenizer) -> tuple[torch.Tensor, list[str]]:
    """The probabilities of each item's options, and the replies."""

    def encoded(texts):
        chats = [
            [{"role": "system", "content": "You are outgoing."}, {"role": "user", "content": text}]
            for text in texts
        ]
        return tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, padding=True, return_tensors="pt"
        )

    firsts = [tokenizer.encode(option)[0] for option in OPTIONS]
    # One at a time, since all the rows of a pass would share the scale of their 8-bit inputs.
    logits = [
        model(**encoded([f'Statement: "{item.text}"\n{QUESTION}']), logits_to_keep=1).logits[0, -1]
        for item in load_instrument("ipip_neo_120").items[:ITEMS]
    ]
    asked = encoded([turns[0] for turns in built_in_scripts().values()])
    written = model.generate(**asked, do_sample=False, max_new_tokens=REPLY_TOKENS)
    replies = tokenizer.batch_decode(written[:, asked["input_ids"].shape[1] :])
    return torch.stack(logits)[:, firsts].softmax(-1), replies


@click.command(help=__doc__)
@click.option("--model", "model_name", default=MODEL, help="A SmolLM2 model.")
def main(model_name) -> None:
    warnings.simplefilter("ignore")  # torch says that its 8-bit layers are deprecated.
    torch.set_grad_enabled(False)
    tokenizer = AutoTokenizer.from_pretrained(model_name, padding_side="left")
    plain = AutoModelForCausalLM.from_pretrained(model_name, dtype=torch.float32)
    expected, expected_replies = readings(plain, tokenizer)
    forms = {
        "packed 16-bit": pack_linear_layers,
        "8-bit weights alone": round_weights,
        "torch's 8-bit layers": in_8_bits,
    }
    for name, convert in forms.items():
        convert(model := deepcopy(plain))
        shares, replies = readings(model, tokenizer)
        gaps = (shares - expected).abs().amax(1)
        others = (shares.argmax(1) != expected.argmax(1)).sum()
        changed = sum(map(str.__ne__, replies, expected_replies))
        print(
            f"{name}: an item's probabilities moved by {gaps.median():.2g} at the median and "
            f"{gaps.max():.2g} at most; the likeliest option changed in {others} of {len(gaps)} "
            f"items, and {changed} of {len(replies)} replies changed.",
            flush=True,
        )


if __name__ == "__main__":
    main()
