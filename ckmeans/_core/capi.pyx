"""The C API's table of functions, in the capsule that `ckmeans._C_API` loads on first use."""

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport int64_t

from ckmeans cimport capi as c
from ckmeans.capi cimport CKMEANS_OK, ckmeans_status

from .capi_assign cimport assign, assign_packed, free_packed, pack
from .capi_checks cimport check_constant, check_pointer
from .capi_fit cimport fit, plan_for, seed
from .capi_job cimport Job, begin, end, open_rows
from .capi_step cimport merge, step
from .fit cimport Plan
from .footprint cimport assign_bytes, call_bytes, fit_bytes, seeding_bytes, step_bytes


cdef extern from *:
    """
    #define ck_new_table(...) \\
        ((ckmeans_table){CKMEANS_ABI_VERSION, CKMEANS_API_VERSION, __VA_ARGS__})
    """
    ctypedef struct ckmeans_table:
        pass

    # The C compiler checks each function against its entry in the header.
    ckmeans_table new_table "ck_new_table"(...)


cdef ckmeans_status scratch_bytes(
    c.ckmeans_call call, const c.ckmeans_matrix* X, int64_t k, const c.ckmeans_options* options,
    int64_t* out, c.ckmeans_error* error
) noexcept nogil:
    cdef Job job
    cdef ckmeans_status status = (
        begin(&job, X, options, error)
        or check_constant(call, c.CKMEANS_CALL_SEED, c.CKMEANS_CALL_STEP, "call", error)
        or check_pointer(out, sizeof(int64_t), "bytes", error)
        or open_rows(&job, k)
    )
    if status == CKMEANS_OK:
        out[0] = <int64_t>(
            call_bytes(&job.data, job.k, job.options.n_threads) + _work_bytes(call, &job)
        )
    return end(&job, status)


cdef double _work_bytes(c.ckmeans_call call, const Job* job) noexcept nogil:
    cdef Plan plan = plan_for(job)
    if call == c.CKMEANS_CALL_SEED:
        return seeding_bytes(&job.data, job.X.n, job.k, plan.start.seeding)
    if call == c.CKMEANS_CALL_FIT:
        return fit_bytes(&job.data, &plan)
    if call == c.CKMEANS_CALL_STEP:
        return step_bytes(&job.data, job.k)
    return assign_bytes(&job.data, job.k)


cdef ckmeans_table table = new_table(
    seed, fit, assign, step, merge, pack, assign_packed, free_packed, scratch_bytes,
)
capsule = PyCapsule_New(&table, "ckmeans._C_API", NULL)
