"""Decorators that compile kernels."""

import pickle
from collections.abc import Callable
from typing import Any, cast

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.serialize import dumps

from miner.runtime import kernel_cache

# Numba checks every signed index for a negative value; hot loops index with `ix(i)` to skip that.
ix = np.uintp

# Kernels allocate nothing, so Python can account for all memory and Numba's runtime (NRT) can be
# disabled. Its atomic reference counts would cause contention on arrays that threads share.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _KernelCache(NullCache):
    """Replaces Numba's cache, which has no checksums, needs write access and is keyed by path."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"

    def _get_entry_name(self, signature: Any, codegen: Any) -> str:
        return (
            f"{self._name}-{kernel_cache.compute_short_hash(str(signature), codegen.magic_tuple())}"
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Unlike Numba's cache, do not refresh the context: that imports compile-only modules.
        content = kernel_cache.load_entry(self._get_entry_name(signature, context.codegen()))
        return content and CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Dynamic globals are addresses that are valid only in this process.
        if compiled.library.has_dynamic_globals:
            return
        (name, library_type, (machine_code, _)), *other_fields = compiled._reduce()
        # Parsing bitcode dominates the load time. No kernel is inlined, so Numba needs only the
        # name of the entry point from it, and a stub is stored instead.
        stub_ir = f'define void @"{compiled.fndesc.llvm_cpython_wrapper_name}"() {{ unreachable }}'
        library = name, library_type, (machine_code, llvm.parse_assembly(stub_ir).as_bitcode())
        kernel_cache.save_entry(
            self._get_entry_name(signature, compiled.codegen), dumps((library, *other_fields))
        )


class _InlineLibrary(JITCodeLibrary):
    """Skips optimisation and code generation for an inline kernel: each caller does both."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # a copy, which keeps the bodies
        for function in self.get_defined_functions():
            function.linkage = "available_externally"
        super()._finalize_final_module()


class _InlineCompiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _InlineLibrary(self.state.targetctx.codegen(), "inline_kernel")
        return super().define_pipelines()


def _reject_compiled_call(*_: Any) -> None:
    raise TypeError(
        "A @kernel can only be called from Python. Move shared code to an @inline_kernel."
    )


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _KernelCache(function)
    dispatcher.get_call_template = _reject_compiled_call
    return cast(Function, dispatcher)


def inline_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. It is inlined, so tuple arguments are free."""
    compiler = numba.njit(
        forceinline=True, no_cpython_wrapper=True, pipeline_class=_InlineCompiler, **_OPTIONS
    )
    return cast(Function, compiler(function))
