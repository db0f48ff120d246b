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
        futures = [pool.submit(f"{store.__name__}:write_shard", **job, shard=n) for n in range(shards)]
        gather(futures, lambda: update(sum(future.done() for future in futures)))
    # Methods also run the feature code on whole songs, so its hash makes them follow any edit.
    about = {"code": features_hash(extract), "clips": len(corpus.clips), "shards": shards}
    write_document(folder / store.MANIFEST, description | about)
