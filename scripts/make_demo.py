"""Make the demo's data by running four small open models on the questions in `demo_questions.py`.

Needs `torch`, `transformers` and `sentencepiece`, which the platform itself does not:

    python scripts/make_demo.py [MODEL ...]

Decoding is greedy, on one thread, one item at a time. `latency_s` is the process's CPU seconds for the item, so that
waiting for other work on the machine does not count. The demo's `evals.yaml` puts a price on that time.
"""

import json
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import transformers
from demo_questions import TASKS, Item

DEMO = Path(__file__).parent.parent / "eval_platform" / "demo"
MODELS = [
    "google/flan-t5-small",
    "google/flan-t5-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "HuggingFaceTB/SmolLM2-360M-Instruct",
]
MAX_NEW_TOKENS = {"arithmetic": 24, "knowledge": 8, "sentiment": 8}
SYSTEM_PROMPT = "Answer briefly."


class Model:
    def __init__(self, name: str) -> None:
        self.is_chat = not transformers.AutoConfig.from_pretrained(name).is_encoder_decoder
        kind = transformers.AutoModelForCausalLM if self.is_chat else transformers.AutoModelForSeq2SeqLM
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.network = kind.from_pretrained(name, dtype=torch.float32).eval()

    def encode(self, question: str) -> Any:
        if not self.is_chat:
            return self.tokenizer(question, return_tensors="pt")
        messages = [{"role": "system", "content": SYSTEM_PROMPT}, {"role": "user", "content": question}]
        return self.tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )

    def answer(self, question: str, max_new_tokens: int) -> dict[str, Any]:
        started = time.process_time()
        prompt = self.encode(question)
        result = self.network.generate(
            **prompt, max_new_tokens=max_new_tokens, do_sample=False, output_logits=True, return_dict_in_generate=True
        )
        seconds = round(time.process_time() - started, 4)
        tokens = result.sequences[0, -len(result.logits) :]
        log_probabilities = torch.cat(result.logits).log_softmax(-1).gather(1, tokens[:, None])
        return {
            "output": self.tokenizer.decode(tokens, skip_special_tokens=True),
            # The probability that the model gave to its whole reply.
            "confidence": round(log_probabilities.sum().exp().item(), 4),
            "finish_reason": "stop" if tokens[-1] == self.tokenizer.eos_token_id else "length",
            "input_tokens": prompt["input_ids"].shape[1],
            "output_tokens": len(tokens),
            "latency_s": seconds,
        }


def run(name: str) -> Iterable[Item]:
    model = Model(name)
    model.answer("Warm up.", 2)
    for task, items in TASKS.items():
        for item in items():
            reply = model.answer(item["input"], MAX_NEW_TOKENS[task])
            # Strict exact match, as a harness would log it.
            score = int(reply["output"].strip() == item["reference"])
            system = name.split("/")[1]
            yield {"system": system, "model": name, "task": task, "item_id": item["item_id"], "score": score, **reply}


def write_jsonl(path: Path, rows: Iterable[Item]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", buffering=1) as file:
        for row in rows:
            file.write(json.dumps(row, ensure_ascii=False) + "\n")


def main() -> None:
    torch.set_num_threads(1)
    for task, items in TASKS.items():
        write_jsonl(DEMO / "data" / f"{task}.jsonl", items())
    for name in sys.argv[1:] or MODELS:
        write_jsonl(DEMO / "logs" / f"{name.split('/')[1]}.jsonl", run(name))


if __name__ == "__main__":
    main()
