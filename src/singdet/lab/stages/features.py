"""Compute one feature set for every clip of the main corpus."""

from singdet import progress
from singdet.files import write_document
from singdet.lab import layout, store
from singdet.lab.config import Config
from singdet.lab.corpus import Corpus
from singdet.lab.jobs import Pool, gather
from singdet.lab.provenance import code_hash


def main(config: Config, name: str) -> None:
    layout.prune(layout.FEATURES, config.features)
    corpus = Corpus(layout.CORPORA / layout.MAIN)
    folder, description = layout.FEATURES / name, config.features[name]
    shards = -(-len(corpus.clips) // store.shard_size(len(corpus.clips)))
    pool = Pool(shards, limit=config.compute.jobs, scheduler=config.compute.scheduler)
    with pool, progress.meter(name, shards, "shards") as update:
        job = {"corpus_folder": str(corpus.folder), "folder": str(folder), "description": description}
        futures = [pool.submit(f"{store.__name__}:write_shard", **job, shard=n) for n in range(shards)]
        gather(futures, lambda: update(sum(future.done() for future in futures)))
    # Networks also run the feature code on whole songs, so its hash makes them follow any edit.
    code = code_hash([f"singdet.features.{description['kind']}"])
    write_document(
        folder / store.MANIFEST, {**description, "code": code, "clips": len(corpus.clips), "shards": shards}
    )
