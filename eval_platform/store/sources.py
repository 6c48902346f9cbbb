"""The originals, compressed and named by the SHA-256 of their content."""

import hashlib
from pathlib import Path

import zstandard

from eval_platform.errors import InputError
from eval_platform.hashing import file_digest
from eval_platform.store.files import replacing
from eval_platform.store.journal import Source, ensure_store

_CHUNK_BYTES = 1 << 22


def original_path(store: Path, sha256: str) -> Path:
    return store / "sources" / f"{sha256}.zst"


def stored_originals(store: Path) -> set[str]:
    return {path.stem for path in (store / "sources").glob("*.zst")}


def keep_original(store: Path, path: Path, sha256: str) -> None:
    target = original_path(store, sha256)
    if target.exists():
        return
    ensure_store(store)
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True, threads=-1)
    seen = hashlib.sha256()
    with replacing(target) as partial, path.open("rb") as plain:
        with compressor.stream_writer(partial.open("wb")) as packed:
            while chunk := plain.read(_CHUNK_BYTES):
                seen.update(chunk)
                packed.write(chunk)
        if seen.hexdigest() != sha256:
            raise InputError(path, "changed while it was read. Ingest it once it is complete.")


def restore_source(store: Path, source: Source, folder: Path) -> None:
    """Write a source's files below `folder`, laid out as they arrived."""
    for name, sha256 in source.files:
        original, target = original_path(store, sha256), folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with original.open("rb") as packed, target.open("wb") as plain:
                zstandard.ZstdDecompressor().copy_stream(packed, plain)
            is_whole = file_digest(target) == sha256
        except (FileNotFoundError, zstandard.ZstdError):
            is_whole = False
        if not is_whole:
            raise InputError(
                original, f"is lost or damaged. Restore it from a backup, or `remove` {source.origin}'s runs."
            )
