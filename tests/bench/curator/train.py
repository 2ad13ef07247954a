"""Fine-tunes the built-in curator's encoder. It needs torch, transformers and onnx, which the app does not.

    python -m tests.bench.curator.train SESSIONS.jsonl FOLDER [--folds 3]

It writes `FOLDER/all`, whose files belong in `resources/curator/`, and for each fold a model that has not seen
that fold's repositories, for `tests.bench.curator.sessions`. It first learns the written prompts, and then the real
ones, most of all those that it took for lasting and that are not. A run that was stopped goes on where it was.
"""

import argparse
import random
from functools import partial
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import AutoModel, AutoTokenizer

from afterword.memory.encoder import MAX_TOKENS
from tests.bench.curator import examples, prefilter

BASE = "sentence-transformers/all-MiniLM-L6-v2"
OUTPUTS = ("lasting", "project", "life", "correction")
SEED = 11
BATCH = 32
FROZEN_LAYERS = 1
# Of the real examples with nothing to keep, each round takes the hardest and a random few.
HARD, HARD_LIFE, EASY, REPLIES = 1300, 200, 800, 1500
REHEARSED = 2400  # written examples in each round of real ones
REPEATED = ("life", "work", "correction", "project-terse", "personal-terse", "personal-plans", "passing-terse")


class Encoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.body = AutoModel.from_pretrained(
            BASE, add_pooling_layer=False, attn_implementation="eager", attention_probs_dropout_prob=0.0
        )
        self.head = torch.nn.Linear(self.body.config.hidden_size, len(OUTPUTS))
        for part in (self.body.embeddings, *self.body.encoder.layer[:FROZEN_LAYERS]):
            part.requires_grad_(requires_grad=False)

    def forward(self, ids, mask=None):
        """Logits in training. With no mask it gives the scores of one sentence, as the app runs it."""
        states = self.body.embeddings(ids)
        ignored = None if mask is None else (mask[:, None, None, :] - 1) * 1e4
        for layer in self.body.encoder.layer:
            states = layer(states, ignored)
        if mask is None:
            return self.head(states.mean(1)).sigmoid()
        return self.head((states * mask[..., None]).sum(1) / mask.sum(1, True))


class Trainer:
    def __init__(self):
        self.tokenizer = AutoTokenizer.from_pretrained(BASE)
        self.random = random.Random(SEED)
        torch.manual_seed(SEED)
        self.model = Encoder()

    def logits(self, sentences):
        given = self.tokenizer(sentences, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
        return self.model(given["input_ids"], given["attention_mask"].float())

    def loss(self, batch):
        logits = self.logits([sentence for example in batch for sentence in example.sentences])
        rows = []
        for own in logits.split([len(example.sentences) for example in batch]):
            row = own.max(0).values.clone()
            row[1] = own[own[:, 0].argmax(), 1]  # the scope is that of the sentence that lasts
            rows.append(row)
        labels = torch.tensor([[example.labels.get(name, -1) for name in OUTPUTS] for example in batch]).float()
        losses = torch.nn.functional.binary_cross_entropy_with_logits(
            torch.stack(rows), labels.clamp(0.01, 0.99), reduction="none"
        )
        return (losses * (labels >= 0) * torch.tensor([1, 0.4, 0.7, 0.5])).sum() / len(batch)

    def batches(self, chosen):
        """Examples of like length go together, so that little time is spent on padding."""
        rough = [examples.roughened(example, self.random) for example in chosen]
        rough.sort(
            key=lambda e: max(map(len, self.tokenizer(list(e.sentences))["input_ids"])) + 3 * self.random.random()
        )
        batches = [rough[at : at + BATCH] for at in range(0, len(rough), BATCH)]
        self.random.shuffle(batches)
        return batches

    def fit(self, rounds, rate):
        batches = [batch for chosen in rounds for batch in self.batches(chosen)]
        groups = [
            {"params": [weight for weight in self.model.body.parameters() if weight.requires_grad], "lr": rate},
            {"params": self.model.head.parameters(), "lr": 10 * rate},
        ]
        optimizer = torch.optim.AdamW(groups, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda n: min((n + 1) / 30, 1 - n / len(batches)))
        self.model.train()
        for step, batch in enumerate(batches):
            loss = self.loss(batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            if step % 50 == 0:
                print(f"step {step} of {len(batches)}: loss {loss.item():.3f}", flush=True)
        self.model.eval()

    @torch.no_grad()
    def scores(self, sentences):
        self.model.eval()
        ordered = sorted(set(sentences), key=lambda sentence: (len(sentence), sentence))
        rows = [row for at in range(0, len(ordered), BATCH) for row in self.logits(ordered[at : at + BATCH]).tolist()]
        return dict(zip(ordered, rows, strict=True))

    def export(self, folder):
        folder.mkdir(exist_ok=True)
        full = folder / "full.onnx"
        names = {"input_names": ["ids"], "output_names": ["scores"], "dynamic_axes": {"ids": {1: "tokens"}}}
        torch.onnx.export(self.model.eval(), (torch.ones((1, 8), dtype=torch.long),), full, dynamo=False, **names)
        self.tokenizer.backend_tokenizer.no_padding()
        self.tokenizer.backend_tokenizer.no_truncation()
        self.tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        # Seven bits, since eight overflow on processors without VNNI.
        quantize_dynamic(
            full, folder / "encoder.onnx", per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )
        full.unlink()


def first_stage(path, written, real):
    """The weights after the written prompts alone, and what they make of the real sentences with nothing to keep."""
    if not path.exists():
        trainer = Trainer()
        trainer.fit([written + [example for example in written if example.source in REPEATED]] * 2, rate=1.2e-4)
        said = [example.sentences[0] for example in real if example.labels.get("lasting") == 0]
        replies = [example.sentences[0] for example in real if "lasting" not in example.labels]
        scores = trainer.scores(said + trainer.random.sample(replies, REPLIES))
        torch.save((trainer.model.state_dict(), scores), path)
    return torch.load(path)


def second_stage(weights, scores, written, real):
    trainer = Trainer()
    trainer.model.load_state_dict(weights)
    lasting = [example for example in real if example.labels.get("lasting")]
    others = [example for example in real if not example.labels.get("lasting") and example.sentences[0] in scores]
    said = [example for example in others if "lasting" in example.labels]
    hard = sorted(said, key=lambda example: -max(scores[example.sentences[0]][::3]))[:HARD]
    hard += sorted(others, key=lambda example: -scores[example.sentences[0]][2])[:HARD_LIFE]
    repeated = [example for example in written if example.source in REPEATED]
    sample = trainer.random.sample
    rounds = [
        lasting * 2 + hard + sample(others, EASY) + sample(written, REHEARSED) + sample(repeated, len(repeated) // 2)
        for _ in range(2)
    ]
    trainer.fit(rounds, rate=6e-5)
    return trainer


def train_filter(path, seen):
    trainer = Trainer()
    vectors = trainer.model.body.embeddings.word_embeddings.weight
    encode = partial(trainer.tokenizer.encode, truncation=True, max_length=MAX_TOKENS)
    prefilter.train(path, vectors, encode, seen, trainer.random)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sessions", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--folds", type=int, default=3)
    args = parser.parse_args()
    torch.set_num_threads(1)  # sums come out differently with another number of threads
    args.folder.mkdir(parents=True, exist_ok=True)
    talks = examples.read_talks(args.sessions)
    written, real = list(examples.written()), list(examples.real(talks))
    weights, scores = first_stage(args.folder / "first-stage.pt", written, real)
    left_out = {f"fold-{n}": fold for n, fold in enumerate(examples.folds_of(talks, args.folds))} | {"all": set()}
    for name, repositories in left_out.items():
        seen = [example for example in real if example.source not in repositories]
        if not (args.folder / name / "encoder.onnx").exists():
            second_stage(weights, scores, written, seen).export(args.folder / name)
        if not (args.folder / name / "filter.npz").exists():
            train_filter(args.folder / name / "filter.npz", written + seen)
        print(f"wrote {name}", flush=True)


if __name__ == "__main__":
    main()
