"""Finds a model's files on disk, or fetches them. Nothing else in MinSum uses the network."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from minsum.errors import ModelError

if TYPE_CHECKING:
    from minsum.segmentation.evidence.learned.network import Network

_WEIGHTS = "model.safetensors"
_FILES = ("config.json", _WEIGHTS)
_PACKAGES = ("torch", "transformers")


class DamagedDownload(ModelError):
    """It may load if it is downloaded again."""


def require_packages() -> None:
    if not all(map(find_spec, _PACKAGES)):
        raise ModelError(
            "Learned evidence needs torch and transformers. Install MinSum with its extra: pip install '.[learned]'."
        )


def on_disk(name: str) -> Path | None:
    """The folder of a model on the Hugging Face Hub, if it has been downloaded. `name` may be a folder itself."""
    require_packages()
    from huggingface_hub import try_to_load_from_cache

    if (folder := Path(name).expanduser()).is_dir():
        if missing := [each for each in _FILES if not (folder / each).is_file()]:
            raise ModelError(f"{folder} holds no model: {missing[0]} is not there.")
        return folder
    with _asking_hub(name):
        paths = [try_to_load_from_cache(name, each) for each in _FILES]
    return Path(str(paths[0])).parent if all(isinstance(each, str) for each in paths) else None


def load(name: str) -> "Network":
    """It is downloaded first, if need be."""
    folder = on_disk(name) or download(name)
    from minsum.segmentation.evidence.learned.network import Network

    if Path(name).expanduser().is_dir():
        return Network(folder)
    try:
        _require_intact(folder / _WEIGHTS)
        return Network(folder)
    except ModelError as error:
        raise DamagedDownload(f"{error} To download it again, delete that folder.") from error


def _require_intact(path: Path) -> None:
    """The Hub's cache links each large file to one that is named by its digest."""
    digest = path.resolve().name
    with path.open("rb") as file:
        if path.is_symlink() and len(digest) == 64 and hashlib.file_digest(file, "sha256").hexdigest() != digest:
            raise ModelError(f"The model in {path.parent} is damaged.")


def download_size(name: str) -> int:
    """In bytes."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    with _asking_hub(name):
        return get_hf_file_metadata(hf_hub_url(name, _WEIGHTS)).size or 0


def download(name: str, progress: Callable[[float], None] | None = None) -> Path:
    """Any earlier copy is replaced. `progress` hears the share that has come, in place of a bar on the terminal."""
    from huggingface_hub import hf_hub_download

    bar = _bar_calling(progress) if progress else None
    with _asking_hub(name):
        paths = [hf_hub_download(name, each, force_download=True, tqdm_class=bar) for each in _FILES]
    return Path(paths[0]).parent


def _bar_calling(progress: Callable[[float], None]) -> Any:
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})

        def update(self, n: float = 1) -> None:
            self.n += n
            progress(self.n / (self.total or self.n or 1))

    return Bar


@contextmanager
def _asking_hub(name: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except errors.HFValidationError as error:
        raise ModelError(f"{name} is neither a folder nor a model's name, such as owner/model.") from error
    except (errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError) as error:
        raise ModelError(f"The Hugging Face Hub has no open model called {name} with a {_WEIGHTS}.") from error
    except Exception as error:  # Each way of fetching has errors of its own.
        raise ModelError(f"{name} could not be downloaded. Check the network and the disk. ({error})") from error
