/* Cython's `prange` releases the GIL in case its caller holds it, and under the stable ABI of
 * CPython 3.11 and 3.12 it first takes the GIL to be sure. Callers of the C API are promised that
 * no call touches it. With these, Cython finds no thread state to save, and so restores none.
 * Only a module that never uses `with gil` or `with nogil` may include this. */
#define PyGILState_Ensure() PyGILState_UNLOCKED
#define PyEval_SaveThread() NULL
#define PyThreadState_Swap(state) NULL
