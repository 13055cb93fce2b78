"""Opening a saved model or index."""

from typing import TYPE_CHECKING

from nearkin.store import FilePath, read_archive

if TYPE_CHECKING:
    from nearkin.search.index import Index
    from nearkin.workflows.model import Model


def load(path: FilePath) -> "Model | Index":
    """Open what `Model.save` or `Index.save` wrote. The file holds only data, so no code in it can run."""
    archive = read_archive(path)
    try:
        if archive.kind == "index":
            from nearkin.search.index import Index

            return Index.from_archive(archive)
        from nearkin.workflows.model import Model

        return Model.from_archive(archive)
    except (KeyError, IndexError, TypeError) as error:
        raise ValueError(
            f"{path} is damaged: its contents do not make a model or an index ({error})."
        ) from error


def load_model(path: FilePath) -> "Model":
    from nearkin.workflows.model import Model

    model = load(path)
    if not isinstance(model, Model):
        raise ValueError(f"{path} holds a search index, where a model from `nearkin fit` is needed.")
    return model
