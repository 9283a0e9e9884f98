/* A consumer in the common subset of C99 and C++, which calls every function in the header. */
#include <Python.h>

#include <ckmeans.h>
#include <pthread.h>

#define REQUIRE(condition) \
    if (!(condition)) return (void *)#condition

/* Returns NULL, or the text of the first condition that is false. */
static void *use_everything(void *unused) {
    enum { N = 40000 }; /* enough to start threads */
    static float values[N];
    static int32_t labels[N];
    const float pattern[] = {0, 1, 4, 5}, stored[] = {1, 4, 5};
    const int32_t indices[] = {0, 0, 0}, indptr[] = {0, 0, 1, 2, 3};
    for (int i = 0; i < N; i++) values[i] = pattern[i % 4];
    ckmeans_matrix X = ckmeans_dense(values, CKMEANS_FLOAT32, N, 1, sizeof(float), sizeof(float));
    ckmeans_matrix S =
        ckmeans_csr(stored, CKMEANS_FLOAT32, 4, 1, indices, indptr, CKMEANS_INT32, 3);
    ckmeans_options options = ckmeans_default_options();
    ckmeans_error error;
    float centers[2];
    double distances[4], means[2][2], weights[2][2];
    int64_t bytes = 0, rows[2], sizes[2][2];
    options.n_threads = 2;
    (void)unused;

    REQUIRE(!ckmeans_scratch_bytes(CKMEANS_CALL_FIT, &X, 2, &options, &bytes, &error) && bytes > 0);
    REQUIRE(!ckmeans_seed(&X, 2, &options, centers, CKMEANS_FLOAT32, rows, &error));
    REQUIRE(centers[0] == values[rows[0]] && centers[1] == values[rows[1]]);
    ckmeans_result result = ckmeans_new_result(centers, ckmeans_centers_type(X.type), labels);
    REQUIRE(!ckmeans_fit(&X, 2, &options, &result, &error));
    REQUIRE(result.inertia == N / 4 && result.converged);

    ckmeans_matrix C = ckmeans_dense(centers, CKMEANS_FLOAT32, 2, 1, sizeof(float), sizeof(float));
    ckmeans_packed *packed;
    REQUIRE(!ckmeans_assign(&S, &C, 1, NULL, labels, distances, &error) && distances[0] == 0.25);
    REQUIRE(!ckmeans_pack(&C, S.format, S.type, NULL, &packed, &error));
    REQUIRE(!ckmeans_assign_packed(&S, packed, 1, NULL, labels, NULL, &error));
    REQUIRE(centers[labels[0]] == 0.5 && centers[labels[3]] == 4.5);
    ckmeans_free_packed(packed);

    ckmeans_summary total = ckmeans_new_summary(2, 1, means[0], weights[0], sizes[0]);
    ckmeans_summary part = ckmeans_new_summary(2, 1, means[1], weights[1], sizes[1]);
    REQUIRE(!ckmeans_step(&X, &C, &options, labels, &total, &error) && total.n_moved == 0);
    REQUIRE(!ckmeans_step(&S, &C, &options, NULL, &part, &error));
    REQUIRE(!ckmeans_merge(&total, &part, &error));
    REQUIRE(total.inertia == N / 4 + 1 && total.means[0] == centers[0]);

    values[7] = (float)NAN;
    REQUIRE(ckmeans_fit(&X, 2, &options, &result, &error) == CKMEANS_BAD_DATA);
    REQUIRE(strstr(error.message, "NaN at row 7"));
    return NULL;
}

/* The GIL is held throughout, so a call that wanted it would never return. */
static PyObject *run_on_a_foreign_thread(PyObject *module, PyObject *unused) {
    pthread_t thread;
    void *failure = (void *)"pthread_create";
    (void)module, (void)unused;
    if (pthread_create(&thread, NULL, use_everything, NULL) == 0) pthread_join(thread, &failure);
    return PyUnicode_FromString(failure ? (const char *)failure : "ok");
}

static PyMethodDef methods[] = {{"run", run_on_a_foreign_thread, METH_NOARGS, NULL},
                                {NULL, NULL, 0, NULL}};
static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, "consumer", NULL, 0, methods, NULL, NULL, NULL, NULL};

PyMODINIT_FUNC PyInit_consumer(void) {
    ckmeans_error error;
    if (ckmeans_fit(NULL, 1, NULL, NULL, &error) != CKMEANS_NOT_IMPORTED ||
        !strstr(error.message, "ckmeans_import()"))
        return PyErr_Format(PyExc_AssertionError, "A call before the import went unnoticed.");
    return ckmeans_import() < 0 ? NULL : PyModule_Create(&definition);
}
