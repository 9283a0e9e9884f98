# Cython's view of include/ckmeans.h, which documents every name.
#
# Compile with ckmeans.get_include() among the include_dirs, and call ckmeans_import() at the top
# level of your module.

from libc.stdint cimport int32_t, int64_t, uint64_t


cdef extern from "ckmeans.h" nogil:
    enum:
        CKMEANS_ABI_VERSION, CKMEANS_API_VERSION

    ctypedef int32_t ckmeans_status
    enum:
        CKMEANS_OK, CKMEANS_BAD_ARGUMENT, CKMEANS_BAD_DATA, CKMEANS_NO_MEMORY, CKMEANS_CANCELLED
        CKMEANS_NOT_IMPORTED

    ctypedef struct ckmeans_error:
        char message[256]

    ctypedef int32_t ckmeans_type
    enum:
        CKMEANS_INT8, CKMEANS_INT16, CKMEANS_INT32, CKMEANS_INT64
        CKMEANS_UINT8, CKMEANS_UINT16, CKMEANS_UINT32, CKMEANS_UINT64
        CKMEANS_FLOAT16, CKMEANS_FLOAT32, CKMEANS_FLOAT64

    ctypedef int32_t ckmeans_format
    enum:
        CKMEANS_DENSE, CKMEANS_CSR

    ctypedef struct ckmeans_matrix:
        size_t size
        ckmeans_format format
        ckmeans_type type
        int64_t n, d
        const void* values
        int64_t row_stride, column_stride
        const void* indices
        const void* indptr
        int64_t n_values
        ckmeans_type indices_type, indptr_type
        const void* weights
        int64_t weight_stride
        ckmeans_type weight_type

    ckmeans_matrix ckmeans_dense(
        const void* values, ckmeans_type type, int64_t n, int64_t d, int64_t row_stride,
        int64_t column_stride
    )
    ckmeans_matrix ckmeans_csr(
        const void* values, ckmeans_type type, int64_t n, int64_t d, const void* indices,
        const void* indptr, ckmeans_type index_type, int64_t n_values
    )
    ckmeans_type ckmeans_centers_type(ckmeans_type rows)

    enum:
        CKMEANS_EUCLIDEAN, CKMEANS_COSINE
        CKMEANS_PLUSPLUS, CKMEANS_RANDOM, CKMEANS_RANDOM_PARTITION, CKMEANS_MIN_MAX, CKMEANS_ROBIN
        CKMEANS_AUTO

    ctypedef struct ckmeans_options:
        size_t size
        int32_t metric, n_threads
        int (*cancel)(void* context) noexcept nogil
        void* context
        uint64_t seed
        const ckmeans_matrix* start
        int32_t init, n_local_trials
        int64_t n_neighbors
        double max_lof
        int64_t n_init, max_iter
        double tol, refine
        int64_t max_samples

    ckmeans_options ckmeans_default_options()

    ctypedef struct ckmeans_result:
        size_t size
        void* centers
        int32_t* labels
        int64_t* sizes
        ckmeans_type centers_type
        int32_t converged
        double inertia
        int64_t n_iter, n_empty

    ckmeans_result ckmeans_new_result(void* centers, ckmeans_type centers_type, int32_t* labels)

    ctypedef struct ckmeans_far_row:
        double distance
        int64_t row, label
        uint64_t fingerprint

    ctypedef struct ckmeans_summary:
        size_t size
        int64_t k, d
        double* means
        double* weights
        int64_t* sizes
        ckmeans_far_row* farthest
        int64_t first_row
        int64_t n_rows, n_moved, n_farthest
        double inertia

    ckmeans_summary ckmeans_new_summary(
        int64_t k, int64_t d, double* means, double* weights, int64_t* sizes
    )

    ctypedef struct ckmeans_packed

    ctypedef int32_t ckmeans_call
    enum:
        CKMEANS_CALL_SEED, CKMEANS_CALL_FIT, CKMEANS_CALL_ASSIGN, CKMEANS_CALL_STEP

    ckmeans_status ckmeans_seed(
        const ckmeans_matrix* X, int64_t k, const ckmeans_options* options, void* centers,
        ckmeans_type centers_type, int64_t* rows, ckmeans_error* error
    )
    ckmeans_status ckmeans_fit(
        const ckmeans_matrix* X, int64_t k, const ckmeans_options* options, ckmeans_result* result,
        ckmeans_error* error
    )
    ckmeans_status ckmeans_assign(
        const ckmeans_matrix* X, const ckmeans_matrix* centers, int64_t n_nearest,
        const ckmeans_options* options, int32_t* labels, double* distances, ckmeans_error* error
    )
    ckmeans_status ckmeans_step(
        const ckmeans_matrix* X, const ckmeans_matrix* centers, const ckmeans_options* options,
        int32_t* labels, ckmeans_summary* summary, ckmeans_error* error
    )
    ckmeans_status ckmeans_merge(
        ckmeans_summary* total, const ckmeans_summary* part, ckmeans_error* error
    )
    ckmeans_status ckmeans_pack(
        const ckmeans_matrix* centers, ckmeans_format format, ckmeans_type type,
        const ckmeans_options* options, ckmeans_packed** packed, ckmeans_error* error
    )
    ckmeans_status ckmeans_assign_packed(
        const ckmeans_matrix* X, const ckmeans_packed* packed, int64_t n_nearest,
        const ckmeans_options* options, int32_t* labels, double* distances, ckmeans_error* error
    )
    void ckmeans_free_packed(ckmeans_packed* packed)
    ckmeans_status ckmeans_scratch_bytes(
        ckmeans_call call, const ckmeans_matrix* X, int64_t k, const ckmeans_options* options,
        int64_t* bytes, ckmeans_error* error
    )


cdef extern from "ckmeans.h":
    int ckmeans_import() except -1
    int ckmeans_check(ckmeans_status status, const ckmeans_error* error) except -1
