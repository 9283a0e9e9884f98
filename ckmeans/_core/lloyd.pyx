"""Lloyd's algorithm (1982): the rules for stopping, restarts and empty clusters.

An iteration updates the centres and then labels the rows, so every state that is
reported or returned has each row at its nearest centre.
"""

from libc.math cimport INFINITY, NAN, isnan
from libc.string cimport memcpy

from .base cimport OK, Arena, new_arena, release, status_of, take
from .tuning cimport CLOSER


cdef struct Driver:
    const Source* source
    const Options* options
    Result* run  # the current run; the source works on its centres
    double* shifts
    double* previous
    int64_t* weighted
    FarRow* far
    double variance, weight  # of all rows; NaN until needed
    double ceiling  # the last inertia that the stopping rule saw; it only falls
    bint has_inertia  # run.inertia is that of the current labels and centres
    bint stop


cdef Status fit(
    const Source* source, const Options* options, Random* random, Result* result
) noexcept nogil:
    """Leave the best run in `result`, and its labels in the source."""
    cdef Arena arena = new_arena()
    cdef int64_t k = options.k, size = k * options.pitch
    cdef Driver driver = Driver(
        source=source,
        options=options,
        run=result,
        shifts=<double*>take(&arena, k, sizeof(double)),
        previous=<double*>take(&arena, size * options.report_inertia, sizeof(double)),
        weighted=<int64_t*>take(&arena, k, sizeof(int64_t)),
        far=<FarRow*>take(&arena, k, sizeof(FarRow)),
        variance=NAN,
        weight=NAN,
        ceiling=INFINITY,
        has_inertia=False,
        stop=False,
    )
    cdef double* kept = <double*>take(&arena, size * (options.n_init > 1), sizeof(double))
    cdef Status status = status_of(&arena) or _restart(&driver, random, kept)
    result.stopped = driver.stop
    release(&arena)
    return status


cdef Status _restart(Driver* driver, Random* random, double* kept) noexcept nogil:
    """Keep only the best run's centres: its labels follow from them."""
    cdef const Options* options = driver.options
    cdef const Source* source = driver.source
    cdef size_t size = options.k * options.pitch * sizeof(double)
    cdef int64_t restart, n_moved
    cdef Result best = driver.run[0]
    cdef Status status
    cdef bint leads = True
    for restart in range(options.n_init):
        if restart > 0 and leads:
            memcpy(kept, driver.run.centers, size)
        status = source.start(source.state, random, driver.run.centers) or _run(
            driver, restart
        )
        if status != OK:
            return status
        leads = restart == 0 or driver.run.inertia < best.inertia
        if leads:
            best = driver.run[0]
        if driver.stop:
            break
    if leads:
        return OK
    driver.run[0] = best
    memcpy(driver.run.centers, kept, size)
    return _assign(driver, NULL, &n_moved)


cdef Status _run(Driver* driver, int64_t restart) noexcept nogil:
    cdef const Options* options = driver.options
    cdef Result* run = driver.run
    cdef Progress progress
    cdef int32_t j
    cdef Status status = _assign(driver, NULL, &progress.n_moved)
    driver.ceiling = INFINITY
    run.n_iter, run.converged = 0, False
    while status == OK and run.n_iter < options.max_iter:
        if options.report_inertia:
            memcpy(driver.previous, run.centers, options.k * options.pitch * sizeof(double))
        status = _iterate(driver, &progress.n_moved)
        if status == OK and options.report_inertia:
            status = _need_inertia(driver)
        if status == OK and options.report != NULL:
            progress.restart, progress.iteration = restart, run.n_iter
            progress.previous, progress.n_rows = driver.previous, 0
            for j in range(options.k):
                progress.n_rows += run.sizes[j]
            progress.inertia, progress.converged = run.inertia, run.converged
            status = options.report(options.context, &progress, &driver.stop)
        if run.converged or driver.stop:
            break
    # If no row moved, the next iteration would only have confirmed it.
    run.converged |= progress.n_moved == 0 and run.n_empty == 0
    return status or _need_inertia(driver)


cdef Status _iterate(Driver* driver, int64_t* n_moved) noexcept nogil:
    cdef const Source* source = driver.source
    cdef Status status = _refill(driver) or source.update(source.state, driver.shifts)
    cdef double shift = 0
    cdef int32_t j
    if status != OK:
        return status
    driver.run.n_iter += 1
    for j in range(driver.options.k):
        shift += driver.shifts[j]
    if shift == 0:
        n_moved[0] = 0
        driver.run.converged = True
        # A refilled cosine centre may round to where it was. Its row must then go back.
        return _assign(driver, driver.shifts, n_moved) if driver.run.n_empty else OK
    return _assign(driver, driver.shifts, n_moved) or _test_tolerance(driver, shift)


cdef Status _assign(Driver* driver, const double* shifts, int64_t* n_moved) noexcept nogil:
    cdef const Source* source = driver.source
    cdef Result* run = driver.run
    cdef int32_t j
    cdef Status status = source.assign(source.state, shifts, n_moved) or source.count(
        source.state, run.sizes, driver.weighted
    )
    run.n_empty = 0
    for j in range(driver.options.k if status == OK else 0):
        run.n_empty += driver.weighted[j] == 0
    driver.has_inertia = False
    return status


cdef Status _need_inertia(Driver* driver) noexcept nogil:
    if driver.has_inertia:
        return OK
    driver.has_inertia = True
    return driver.source.inertia(driver.source.state, &driver.run.inertia)


cdef Status _refill(Driver* driver) noexcept nogil:
    """Give the empty clusters, in order, the farthest rows that their clusters can spare.

    A copy of a row that is taken would be at distance 0, and is not listed. Each cluster
    withholds at most one row, so the k farthest are enough.
    """
    cdef const Source* source = driver.source
    cdef int64_t k = driver.options.k, count = k, i
    cdef int64_t* weighted = driver.weighted
    cdef int32_t empty = 0
    if driver.run.n_empty == 0:
        return OK
    cdef Status status = source.farthest(source.state, driver.far, &count)
    for i in range(count):
        while empty < k and weighted[empty] > 0:
            empty += 1
        if empty == k or status != OK:
            break
        if weighted[driver.far[i].label] > 1:
            weighted[driver.far[i].label] -= 1
            weighted[empty] = 1
            status = source.relabel(source.state, driver.far[i], empty)
    return status


cdef Status _test_tolerance(Driver* driver, double shift) noexcept nogil:
    """Converge if shift <= tol * min(mean variance, k * inertia per unit weight).

    The inertia takes a pass, so it is measured only when it could decide. A run with an
    empty cluster goes on, to refill it.
    """
    cdef const Options* options = driver.options
    cdef Status status = OK
    if options.tol == 0 or driver.run.n_empty > 0:
        return OK
    if isnan(driver.variance):
        status = driver.source.scatter(driver.source.state, &driver.variance, &driver.weight)
        driver.variance /= driver.weight * options.d
    if status != OK or shift > _tolerance(driver):
        return status
    status = _need_inertia(driver)
    driver.ceiling = driver.run.inertia
    driver.run.converged = shift <= _tolerance(driver)
    return status


cdef inline double _tolerance(const Driver* driver) noexcept nogil:
    cdef double spread = driver.ceiling / driver.weight * driver.options.k
    spread /= CLOSER if driver.options.closely else 1
    return driver.options.tol * min(driver.variance, spread)
