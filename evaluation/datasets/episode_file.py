"""Write episodes in Minari's HDF5 layout. Minari's own writer cannot compress them."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import h5py
from minari.data_collector import EpisodeBuffer

FILE_NAME = "main_data.hdf5"
_ARRAYS = ("observations", "actions", "rewards", "terminations", "truncations")
_SMALLEST_TO_COMPRESS = 512  # Bytes. A smaller array would gain almost nothing.


def write_episodes(path: Path, episodes: Iterable[EpisodeBuffer]) -> tuple[int, int]:
    """Write all episodes to a file, and return the numbers of episodes and of steps.

    A write that fails, for example on a full disk, raises an `OSError`.
    """
    count = steps = 0
    # The format of HDF5 1.10 needs far less space for each compressed array than the default does.
    with _DeferringFile(path, "w+") as raw, h5py.File(raw, "w", libver=("v110", "v110")) as file:
        for episode in episodes:
            group = file.create_group(f"episode_{count}")
            length = len(episode.rewards)
            group.attrs.update(id=count, seed=episode.seed, total_steps=length)
            arrays = {name: getattr(episode, name) for name in _ARRAYS}
            arrays |= {f"infos/{key}": values for key, values in (episode.infos or {}).items()}
            for name, array in arrays.items():
                packing = {"compression": "gzip", "chunks": array.shape}
                is_large = array.nbytes >= _SMALLEST_TO_COMPRESS
                group.create_dataset(name, data=array, **(packing if is_large else {}))
            count, steps = count + 1, steps + length
            if raw.error:
                break
    return count, steps


class _DeferringFile(io.FileIO):
    """A file that hides a failed write from HDF5, and raises the error when its block ends.

    If HDF5 sees a write fail, it cannot close the file, and later crashes the whole process.
    """

    error: OSError | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        try:
            while rest:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = self.error or error
        return size

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return 0

    def __exit__(self, *exception: Any) -> None:
        self.close()
        if self.error:
            raise self.error
