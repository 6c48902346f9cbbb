"""Trains a one-layer GPT-2 to tell odd from even, and writes two checkpoints and an lm-eval task. Needs torch."""

import json
from pathlib import Path

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

ANSWERS = ["even", "odd"]
docs = [{"question": f"{n // 10} {n % 10}", "answer": n % 2} for n in range(40)]
Path("parity.jsonl").write_text("".join(json.dumps(doc) + "\n" for doc in docs))
task = {
    "task": "parity",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": "parity.jsonl"}},
    "test_split": "test",
    "output_type": "multiple_choice",
    "doc_to_text": "question",
    "doc_to_choice": ANSWERS,
    "doc_to_target": "answer",
    "metric_list": [{"metric": "acc"}],
}
Path("tasks").mkdir()
Path("tasks/parity.yaml").write_text(json.dumps(task))

vocabulary = {word: index for index, word in enumerate(["<end>", *"0123456789", *ANSWERS])}
words = Tokenizer(models.WordLevel(vocabulary, unk_token="<end>"))
words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>")

torch.manual_seed(0)
shape = {"n_positions": 16, "n_embd": 16, "n_layer": 1, "n_head": 2, "bos_token_id": 0, "eos_token_id": 0}
model = GPT2LMHeadModel(GPT2Config(vocab_size=len(vocabulary), **shape))
batch = torch.tensor([tokenizer.encode(f"{doc['question']} {ANSWERS[doc['answer']]}") for doc in docs])
optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
for step in range(151):
    if step in (0, 150):
        model.save_pretrained(f"run/checkpoint-{step}")
        tokenizer.save_pretrained(f"run/checkpoint-{step}")
    optimiser.zero_grad()
    model(batch, labels=batch).loss.backward()
    optimiser.step()
