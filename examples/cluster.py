"""Score on a Ray cluster, with a checkpoint: run it again after a crash, and it resumes.

    python examples/cluster.py REF.txt HYP.txt run.checkpoint [HOST:PORT]

With no address, it starts Ray on this machine.
"""

import sys

import gsd_engine

references, hypotheses, checkpoint, *address = sys.argv[1:]
corpus = gsd_engine.read_corpus(references, hypotheses)

with gsd_engine.RayCluster(*address) as cluster:
    backend = gsd_engine.Checkpoint(checkpoint, cluster)
    space = gsd_engine.ReferenceSpace(corpus.references, backend=backend)
    for name, column in corpus.systems.items():
        print(name, space.score(column))
