"""Trains the filter that spares the encoder most sentences: a few features for each token, and their maxima."""

import numpy as np
import torch

FEATURES = 24
STEPS = 1500
BATCH = 128
KEPT = (0.97, 0.99)  # of the examples kept aside that last or correct, and of those that are life facts
SCALE = 16  # features are stored as bytes


def targets(labels):
    wanted = 1 if labels.get("lasting") or labels.get("correction") else labels.get("lasting", -1)
    return wanted, labels.get("life", -1)


def train(path, vectors, encode, examples, random):
    """The features are a function of the base model's word vectors, so a word that no example holds has them too."""
    rows = [(encode(" ".join(example.sentences)), targets(example.labels)) for example in examples]
    random.shuffle(rows)
    aside, rows = rows[: len(rows) // 6], rows[len(rows) // 6 :]
    groups = [[row for row in rows if row[1][output] == label] for output in (0, 1) for label in (0, 1)]
    vectors = torch.nn.functional.layer_norm(vectors, vectors.shape[1:])
    features = torch.nn.Sequential(torch.nn.Dropout(0.3), torch.nn.Linear(vectors.shape[1], FEATURES), torch.nn.ReLU())
    head = torch.nn.Linear(FEATURES, 2)
    optimizer = torch.optim.AdamW([*features.parameters(), *head.parameters()], lr=4e-3, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for _ in range(STEPS):
        batch = [row for group in groups for row in random.sample(group, BATCH // len(groups))]
        distinct, places = _padded(batch).unique(return_inverse=True)
        logits, labels = head(features(vectors[distinct])[places].amax(1)), torch.tensor([row[1] for row in batch])
        torch.nn.functional.binary_cross_entropy_with_logits(logits, labels.float(), (labels >= 0).float()).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    with torch.no_grad():
        tokens = (features.eval()(vectors) * SCALE).round().clamp(0, 255)
        weights, bias = head.weight / SCALE, []
        for output, share in enumerate(KEPT):
            wanted = _padded([row for row in aside if row[1][output] == 1])
            bias.append(-(tokens[wanted].amax(1) @ weights[output]).quantile(1 - share).item())
    np.savez_compressed(path, tokens=tokens.to(torch.uint8).numpy(), weights=weights.numpy(), bias=bias)


def _padded(rows):
    """With a token that the row holds already, which changes no maximum."""
    longest = max(len(ids) for ids, _ in rows)
    return torch.tensor([ids + ids[:1] * (longest - len(ids)) for ids, _ in rows])
