"""Score a model after each epoch, in one process or in several.

    python examples/training_loop.py REF.txt
    torchrun --nproc-per-node 2 examples/training_loop.py REF.txt

The model is a toy that learns to name each word from a noisy vector, which stands in for its sound.
"""

import sys

import torch
from torch import distributed
from torch.utils.data import DataLoader, DistributedSampler

import gsd_engine

if distributed.is_torchelastic_launched():
    distributed.init_process_group("gloo")
rank, ranks = 0, 1
if distributed.is_initialized():
    rank, ranks = distributed.get_rank(), distributed.get_world_size()

references = gsd_engine.read_corpus(sys.argv[1]).references.to_pylist()
documents = list(map(gsd_engine.Normaliser().words, references))
words = sorted({word for document in documents for word in document})
numbers = {word: number for number, word in enumerate(words)}
targets = [torch.tensor([numbers[word] for word in each], dtype=torch.long) for each in documents]

torch.manual_seed(0)
sounds = torch.randn(len(words), 16)
audio = [sounds[each] + 0.5 * torch.randn(len(each), 16) for each in targets]
model = torch.nn.Linear(16, len(words))
optimiser = torch.optim.Adam(model.parameters(), lr=0.05)

metric = gsd_engine.GsdMetric(gsd_engine.ReferenceSpace(references))  # built once
everything = range(len(references))
loader = DataLoader(everything, 32, sampler=DistributedSampler(everything, ranks, rank))

for epoch in range(3):
    for _ in range(5):  # every rank takes the same steps, to keep the toy short
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(torch.cat(audio)), torch.cat(targets)).backward()
        optimiser.step()

    for positions in loader:
        heard = [model(audio[i]).argmax(1).tolist() for i in positions]
        metric.update([" ".join(words[i] for i in each) for each in heard], positions=positions)
    rates = metric.compute()  # over every rank's documents, each counted once
    metric.reset()
    if rank == 0:
        print(f"epoch {epoch}: GSD {rates['gsd']:.4f}, WER {rates['wer']:.2%}")

if distributed.is_initialized():
    distributed.destroy_process_group()
