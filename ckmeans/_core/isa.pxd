# Cython's view of kernels/kernels.h, which documents every name.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t


cdef extern from "kernels/kernels.h" nogil:
    enum:
        TILE "CK_TILE"
        MIN_RUN "CK_MIN_RUN"
        SUM_PARTS "CK_SUM_PARTS"

    const float FAR_ROW "CK_FAR_ROW"
    const float FAR_CENTER "CK_FAR_CENTER"
    const float FAR_SCORE "CK_FAR_SCORE"
    const float UP "CK_UP"
    const float DOWN "CK_DOWN"

    ctypedef struct Batch "ck_batch":
        const void* row[TILE]
        int64_t d
        int count, single

    ctypedef struct Frame "ck_frame":
        double* origin
        float* single_origin
        double scale
        float gamma, tiny

    ctypedef struct Tile "ck_tile":
        int count
        float* values
        float norm[TILE]
        float term[TILE]
        int32_t* words
        int32_t* bias
        float step[TILE]
        float length[TILE]
        float residual[TILE]
        float* scores
        float best[TILE]
        float second[TILE]
        int32_t leader[TILE]

    ctypedef struct Terms "ck_terms":
        float term, step, length, residual

    ctypedef struct PackedCenters "ck_centers":
        float* values
        uint8_t* bytes
        Terms* terms

    ctypedef struct Kernels "ck_kernels":
        const char* name
        int lanes, byte_offset
        void (*pack)(Tile*, const Batch*, const Frame*, float) nogil
        void (*screen)(Tile*, const PackedCenters*, const int32_t*, int) nogil
        void (*quantize)(Tile*, const Frame*) nogil
        void (*screen_bytes)(Tile*, const PackedCenters*, const int32_t*, int) nogil
        uint64_t (*conclude)(const Tile*, const Frame*, float*, float*) nogil
        void (*mark)(const Tile*, int, uint64_t, const float*, uint64_t*, float*) nogil
        void (*distances)(const Batch*, const double*, const int32_t*, double*) nogil
        void (*accumulate)(const Batch*, const double*, int, const int32_t*, double*) nogil
        void (*merge)(double*, const double*, int64_t) nogil
        void (*mean)(const double*, int64_t, double*) nogil

    int choose_kernels "ck_choose_kernels"(const char* cap, Kernels* out)


cdef extern from "kernels/bits.h" nogil:
    uint64_t first_rows "ck_first_rows"(int count)
    int pop_row "ck_pop_row"(uint64_t* rows)
    int count_rows "ck_count_rows"(uint64_t rows)
    void prefetch "ck_prefetch"(const void* address)
