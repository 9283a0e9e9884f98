# Cython's view of kernels/kernels.h, which documents every name.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t


cdef extern from "kernels/kernels.h" nogil:
    enum:
        TILE "CK_TILE"
        MAX_LANES "CK_MAX_LANES"
        MIN_RUN "CK_MIN_RUN"
        PANEL "CK_PANEL"
        PANEL_ROWS "CK_PANEL_ROWS"
        STRIP "CK_STRIP"
        BUNCH "CK_BUNCH"
        MAX_GROUPS "CK_MAX_GROUPS"
        SUM_PARTS "CK_SUM_PARTS"
        OF_DOUBLES "CK_DOUBLES"
        OF_SINGLES "CK_SINGLES"
        OF_HALVES "CK_HALVES"
        OF_BYTES "CK_BYTES"

    const float FAR_ROW "CK_FAR_ROW"
    const float FAR_CENTER "CK_FAR_CENTER"
    const float FAR_SCORE "CK_FAR_SCORE"
    const float UP "CK_UP"
    const float DOWN "CK_DOWN"

    ctypedef struct Batch "ck_batch":
        const void* row[TILE]
        int64_t d
        int count, type, scaled
        double factor[TILE]

    ctypedef struct Entries "ck_entries":
        const int32_t* column
        double* value
        int64_t count

    ctypedef struct Client "ck_client":
        double weight, first, second
        int32_t label, runner_up

    ctypedef struct Frame "ck_frame":
        double* origin
        float* single_origin
        double scale
        float gamma, tiny

    ctypedef struct Ahead "ck_ahead":
        const char* data
        const int64_t* index
        int64_t stride, element_size
        int count

    ctypedef struct Tile "ck_tile":
        int64_t d
        int count
        float gamma, tiny
        float* values
        float norm[TILE]
        float term[TILE]
        int32_t* words
        int32_t* bias
        float step[TILE]
        float slack[TILE]
        Ahead ahead
        float* scores
        float best[TILE]
        float second[TILE]
        int32_t leader[TILE]

    ctypedef struct Terms "ck_terms":
        float term, step, slack

    ctypedef struct PackedCenters "ck_centers":
        float* values
        int32_t* words
        Terms* terms

    ctypedef struct Sieve "ck_sieve":
        float limit[TILE]
        uint64_t rows
        uint64_t* marks
        float rest[TILE]

    ctypedef struct Drift "ck_drift":
        float own, near, reach, clearance

    ctypedef struct Drifts "ck_drifts":
        Drift* each
        float largest

    ctypedef struct GroupBounds "ck_groups":
        int width, span
        float travel[MAX_GROUPS]
        float* bounds
        float* bunches

    ctypedef struct Visit "ck_visit":
        const int64_t* row
        const int32_t* label
        int count
        Ahead ahead
        float upper[TILE]
        float lower[TILE]

    ctypedef void ScreenKernel "ck_screen"(
        Tile*, const PackedCenters*, const int32_t*, int, Sieve*
    ) nogil

    ctypedef struct Kernels "ck_kernels":
        const char* name
        int lanes, byte_offset
        void (*interleave)(const Batch*, float*, int64_t) nogil
        void (*pack)(Tile*, Batch*, const Frame*, float) nogil
        void (*pack_columns)(Tile*, const Batch*, int64_t, int64_t, const Frame*) nogil
        void (*project)(const Tile*, const PackedCenters*, const int32_t*, int, Tile*) nogil
        ScreenKernel* screen
        float (*pack_center)(const double*, int64_t, const Frame*, float*) nogil
        void (*score_directly)(
            Tile*, Batch*, const Frame*, const PackedCenters*, const int32_t*, int
        ) nogil
        void (*quantize)(Tile*) nogil
        ScreenKernel* screen_bytes
        void (*shorten)(const Tile*, Tile*) nogil
        ScreenKernel* screen_shorts
        uint64_t (*conclude)(const Tile*, float*, float*) nogil
        void (*sift)(const Tile*, int, Sieve*) nogil
        void (*rank)(Tile*, const int32_t*, int) nogil
        void (*sparse_scores)(const Entries*, double, const float*, int64_t, int64_t, float*) nogil
        uint64_t (*loosen)(const Drifts*, const int32_t*, int, float*, float*, float*) nogil
        void (*bound_own)(Tile*, const PackedCenters*, const int32_t*, float*) nogil
        int (*mark_groups)(Tile*, const GroupBounds*, Visit*) nogil
        uint64_t (*screen_groups)(Tile*, const GroupBounds*, Visit*) nogil
        void (*note_groups)(Tile*, const GroupBounds*, int, const int64_t*, const int32_t*) nogil
        void (*distances)(const Batch*, const double*, int64_t, const int32_t*, double*) nogil
        void (*panel_distances)(Batch*, const double*, double*) nogil
        void (*norms)(const Batch*, double*) nogil
        void (*manhattan)(const Batch*, const double*, double*) nogil
        void (*pairwise)(
            const double*, const double*, int64_t, const double*, int64_t, double, int, double*,
            uint8_t*
        ) nogil
        void (*strip_products)(const double*, int64_t, const double*, int64_t, double*) nogil
        void (*add_panel)(const double*, int64_t, double*, double*) nogil
        void (*add_differences)(
            const double*, int64_t, int64_t, const double*, int64_t, int, double*
        ) nogil
        void (*tally_swaps)(const double*, const Client*, int64_t, double*) nogil
        void (*least_lines)(const double*, int64_t, double*, double*) nogil
        uint64_t (*mark_below)(const double*, double, const double*) nogil
        void (*fuzzify)(double*, int64_t, double, const double*, double*, double*) nogil
        void (*add_pulls)(
            const double*, int64_t, int64_t, const double*, int64_t, const double*, double*
        ) nogil
        void (*wide_squares)(const Batch*, const double*, int64_t, double*) nogil
        void (*wide_pulls)(const Batch*, const double*, int64_t, const double*, double*) nogil
        void (*sparse_products)(const Entries*, const double*, int64_t, double*) nogil
        void (*long_norm)(const double*, int64_t, double*) nogil
        void (*accumulate)(const Batch*, const double*, int, const int32_t*, double*) nogil
        void (*accumulate_sparse)(const Entries*, double, int, int64_t, double*) nogil
        void (*merge)(double*, const double*, int64_t) nogil
        void (*mean)(const double*, int64_t, double*) nogil

    int64_t bunch_floats "ck_bunch_floats"(int64_t d)
    int choose_kernels "ck_choose_kernels"(const char* cap, Kernels* out)


cdef extern from "kernels/bits.h" nogil:
    uint64_t first_rows "ck_first_rows"(int count)
    int pop_row "ck_pop_row"(uint64_t* rows)
    int count_rows "ck_count_rows"(uint64_t rows)
    float widen_half "ck_widen_half"(uint16_t half)
    void prefetch "ck_prefetch"(const void* address)
