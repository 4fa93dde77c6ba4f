"""The paper's random search over multilayer perceptrons. The only part that needs torch.

The paper gives 0 to 4 hidden layers, dropout, Adam and a uniform number of nodes; the other
ranges are ours. To keep the search to minutes, each candidate is trained briefly, on all folds at
once, and only the ten best are trained in full and ranked.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from cosim.identify.dataset import Dataset
from cosim.identify.evaluation import Candidate, Design, one_step_error
from cosim.identify.layers import ACTIVATIONS, LayerModel, Scaling
from cosim.identify.splits import time_series_group_split

HIDDEN_LAYERS = (0, 4)
NODES = (8, 128)
DROPOUT = (0.0, 0.5)  # for half of the candidates; the others have none
LEARNING_RATE = (1e-3, 3e-2)  # log-uniform; it falls to zero along a cosine
BATCH = 64
BRIEF_UPDATES, FULL_UPDATES = 250, 4000
FINALISTS = 10


def search(
    data: Dataset, count: int, seed: int, progress: Callable[[str], None]
) -> list[Candidate]:
    """The best of `count` random designs by one-step error, best first."""
    folds = time_series_group_split(data)
    trainer = Trainer.of([fold.training for fold in folds], seed)

    def ranked(designs: Sequence[Design], updates: int, stage: str) -> list[Candidate]:
        candidates: list[Candidate] = []
        for design in designs:
            models = trainer.train(design, updates)
            errors = np.nan_to_num(list(map(one_step_error, models, folds)), nan=np.inf)
            candidates.append(Candidate(design, float(errors.mean()), float(errors.std())))
            best = min(candidate.mse for candidate in candidates)
            progress(f"{stage} {len(candidates)} of {len(designs)}, best MSE {best:.2e}")
        return sorted(candidates, key=lambda candidate: candidate.mse)

    random = np.random.default_rng(seed)
    screened = ranked([_draw(random) for _ in range(count)], BRIEF_UPDATES, "Candidate")
    return ranked([best.design for best in screened[:FINALISTS]], FULL_UPDATES, "Finalist")


def fit_perceptrons(datasets: Sequence[Dataset], design: Design, seed: int) -> list[LayerModel]:
    """One perceptron of this design for each data set."""
    return Trainer.of(datasets, seed).train(design, FULL_UPDATES)


def _draw(random: np.random.Generator) -> Design:
    layers = int(random.integers(*HIDDEN_LAYERS, endpoint=True))
    nodes = int(random.integers(*NODES, endpoint=True))
    dropout = round(random.uniform(*DROPOUT), 2) * int(random.integers(2))
    return Design(
        hidden=(nodes,) * layers,
        activation=str(random.choice(list(ACTIVATIONS))),
        dropout=dropout if layers else 0.0,
        learning_rate=float(f"{np.exp(random.uniform(*np.log(LEARNING_RATE))):.2g}"),
    )


@dataclass(frozen=True)
class Trainer:
    """Trains a network for each of several data sets side by side, as one batched product."""

    scalings: Sequence[Scaling]
    features: torch.Tensor  # of all data sets, one after the other, less each one's centre
    targets: torch.Tensor
    centres: torch.Tensor
    counts: torch.Tensor
    seed: int

    @classmethod
    def of(cls, datasets: Sequence[Dataset], seed: int) -> "Trainer":
        """Scale each data set by its own range."""
        scalings = [Scaling.of(data) for data in datasets]
        features, targets = zip(*map(Scaling.all_pairs, scalings, datasets), strict=True)
        # Centred features train much faster. The shift goes into the first biases afterwards.
        centres = np.array([part.mean(axis=0) for part in features])
        centred = [part - centre for part, centre in zip(features, centres, strict=True)]
        return cls(
            scalings,
            torch.tensor(np.vstack(centred)).float(),
            torch.tensor(np.vstack(targets)).float(),
            torch.tensor(centres).float()[:, None],
            torch.tensor([len(part) for part in features])[:, None],
            seed,
        )

    def train(self, design: Design, updates: int) -> list[LayerModel]:
        """Minimise the mean square error of one step with Adam."""
        random = torch.Generator().manual_seed(self.seed)
        layers = self._first_layers(design, random)
        parameters = [tensor.requires_grad_() for layer in layers for tensor in layer]
        optimiser = torch.optim.Adam(parameters, design.learning_rate, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, updates)
        places = torch.rand(updates, len(self.counts), BATCH, generator=random, dtype=torch.double)
        for rows in (places * self.counts).long() + self.counts.cumsum(0) - self.counts:
            values = self.features[rows]
            for weights, biases in layers[:-1]:
                values = getattr(torch, design.activation)(biases.baddbmm(values, weights))
                if design.dropout:
                    kept = torch.rand(values.shape, generator=random) >= design.dropout
                    values = values * (kept / (1 - design.dropout))
            weights, biases = layers[-1]
            loss = torch.nn.functional.mse_loss(biases.baddbmm(values, weights), self.targets[rows])
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            schedule.step()
        weights, biases = layers[0]
        layers[0] = weights, biases - self.centres @ weights
        arrays = [[tensor.detach().double().numpy() for tensor in layer] for layer in layers]
        return [
            LayerModel(scaling, tuple((w[at], b[at, 0]) for w, b in arrays), design.activation)
            for at, scaling in enumerate(self.scalings)
        ]

    def _first_layers(
        self, design: Design, random: torch.Generator
    ) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """Glorot's uniform weights, as Keras starts with, and biases that predict mid-range."""
        sizes = [self.features.shape[1], *design.hidden, self.targets.shape[1]]
        count, layers = len(self.counts), []
        for before, after in itertools.pairwise(sizes):
            uniform = 2 * torch.rand(count, before, after, generator=random) - 1
            layers.append((uniform * (6 / (before + after)) ** 0.5, torch.zeros(count, 1, after)))
        layers[-1][1].fill_(0.5)
        return layers
