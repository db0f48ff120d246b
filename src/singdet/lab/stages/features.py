"""Compute one feature set for every clip of the main corpus."""

from singdet import features, progress
from singdet.files import write_document
from singdet.lab import layout, store
from singdet.lab.config import Config
from singdet.lab.corpus import Corpus
from singdet.lab.jobs import Pool, gather
from singdet.lab.provenance import features_hash


def main(config: Config, name: str) -> None:
    layout.prune(layout.FEATURES, config.features)
    corpus = Corpus(layout.CORPORA / layout.MAIN)
    folder, description = layout.FEATURES / name, config.features[name]
    extract = features.restore(description)
    extract.fetch()
    # Songwise features are computed for the methods that read them, into a cache that they share.
    shards = 0 if extract.songwise else -(-len(corpus.clips) // store.shard_size(len(corpus.clips)))
    pool = Pool(shards, limit=config.compute.jobs, scheduler=config.compute.scheduler)
    with pool, progress.meter(name, shards, "shards") as update:
        job = {"corpus_folder": str(corpus.folder), "folder": str(folder), "description": description}
        shares = [list(range(first, shards, pool.slots)) for first in range(min(pool.slots, shards))]
        futures = [pool.submit(f"{store.__name__}:write", **job, shards=share) for share in shares]
        gather(futures, lambda: update(sum(1 for _ in folder.glob("[0-9]*.npy"))))
    # Methods also run the feature code on whole songs, so its hash makes them follow any edit.
    about = {"code": features_hash(extract), "clips": len(corpus.clips), "shards": shards}
    write_document(folder / store.MANIFEST, description | about)
