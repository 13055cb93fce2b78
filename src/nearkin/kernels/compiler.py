"""The decorators that compile: `kernel` for what Python calls, `inline` and `routine` for what kernels call.

All compile without Numba's runtime. Kernels therefore allocate nothing, and pass arrays around
without counting references; their callers supply all working space.
"""

import hashlib
import logging
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, codegen, compiler, serialize

from nearkin.kernels.cache import cache_folder
from nearkin.kernels.instructions import IN_USE

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and release the GIL while running."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _KernelCache(f"{function.__module__.rpartition('.')[2]}.{function.__name__}")
    return dispatcher


def search_kernel(function: Function) -> Function:
    """A kernel whose first argument's class settles the types of all the others.

    Numba then need not work them out on every call, which takes longer than a search for one row.
    """
    dispatcher: Any = kernel(function)
    entries: dict[type, Callable[..., Any]] = {}

    @wraps(function)
    def call(*arguments: Any) -> Any:
        if (family := type(arguments[0])) not in entries:
            entries[family] = dispatcher.compile(tuple(map(dispatcher.typeof_pyval, arguments)))
        return entries[family](*arguments)

    return cast(Function, call)


def inline(function: Function) -> Function:
    """Compile into each caller."""
    return _part(function, inlined=True)


def routine(function: Function) -> Function:
    """Compile once and call it: for code that is long, or that needs the registers to itself."""
    return _part(function, inlined=False)


def _part(function: Function, inlined: bool) -> Function:
    options = {"forceinline": inlined, "no_cpython_wrapper": True, "no_rewrites": True, **_OPTIONS}
    dispatcher = numba.njit(pipeline_class=_PartCompiler, **options)(function)
    template = dispatcher.get_call_template
    # Numba would compile it again for each constant that it is passed.
    dispatcher.get_call_template = lambda kinds, named: template(
        tuple(map(numba.types.unliteral, kinds)), named
    )
    return dispatcher


class _PartCompiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Part(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Part(codegen.JITCodeLibrary):
    """Code that is only ever linked into a kernel, and is optimised there.

    Numba would optimise it, and make machine code of it, again at every level of calls.
    """

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _KernelCache(caching.NullCache):
    """One file for each compiled variant.

    Numba's own cache misses edits to callees in other files, raises if no folder is writable, and
    shares one index file between processes that may be compiling different variants.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            saved = pickle.loads(self._path(signature, context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            _announce()
            return None
        return compiler.CompileResult._rebuild(context, *saved)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        path = self._path(compiled.signature.args, compiled.codegen)
        draft = path.with_suffix(f".{os.urandom(6).hex()}.part")
        with suppress(OSError):  # With nowhere to write, each process compiles for itself.
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(serialize.dumps(compiled._reduce()))
            draft.replace(path)

    def _path(self, signature: Any, codegen: Any) -> Path:
        variant = repr((signature, IN_USE.name, codegen.magic_tuple(), numba.__version__, sys.version))
        leading = getattr(signature[0], "instance_class", object).__name__.lower()
        return cache_folder() / f"{leading}-{self._name}-{hashlib.sha256(variant.encode()).hexdigest()[:16]}"


@cache
def _announce() -> None:
    logging.getLogger("nearkin").warning("Compiling search kernels for this CPU; later runs reuse them.")
