/* A C extension that clusters any 2-D buffer of doubles in place, with or without NumPy.
 *
 *     pip install --no-build-isolation examples/embed_c
 *     centers, labels, inertia = embed_c.cluster(X, k, seed)
 *
 * `centers` and `labels` are the bytes of k x d doubles and of n 32-bit integers.
 */
#include <Python.h>

#include <ckmeans.h>

/* Runs on the calling thread, which may therefore take the GIL back to look for Ctrl-C. */
static int interrupted(void *context) {
    PyThreadState **state = context;
    PyEval_RestoreThread(*state);
    int raised = PyErr_CheckSignals();
    *state = PyEval_SaveThread();
    return raised;
}

static int fit(const Py_buffer *view, Py_ssize_t k, uint64_t seed, ckmeans_result *result) {
    ckmeans_matrix X = ckmeans_dense(view->buf, CKMEANS_FLOAT64, view->shape[0], view->shape[1],
                                     view->strides[0], view->strides[1]);
    ckmeans_options options = ckmeans_default_options();
    ckmeans_error error;
    PyThreadState *state = PyEval_SaveThread();
    options.seed = seed;
    options.cancel = interrupted;
    options.context = &state;
    ckmeans_status status = ckmeans_fit(&X, k, &options, result, &error);
    PyEval_RestoreThread(state);
    return ckmeans_check(status, &error);
}

static PyObject *cluster_view(const Py_buffer *view, Py_ssize_t k, uint64_t seed) {
    if (view->ndim != 2 || strcmp(view->format, "d") != 0)
        return PyErr_Format(PyExc_TypeError, "X must be a 2-D buffer of doubles.");
    Py_ssize_t n = view->shape[0], d = view->shape[1];
    if (k < 1 || k > n) return PyErr_Format(PyExc_ValueError, "k must be from 1 to %zd.", n);

    PyObject *centers = PyByteArray_FromStringAndSize(NULL, k * d * sizeof(double));
    PyObject *labels = centers ? PyByteArray_FromStringAndSize(NULL, n * sizeof(int32_t)) : NULL;
    PyObject *results = NULL;
    if (labels) {
        ckmeans_result result = ckmeans_new_result(PyByteArray_AsString(centers), CKMEANS_FLOAT64,
                                                   (int32_t *)PyByteArray_AsString(labels));
        if (fit(view, k, seed, &result) == 0)
            results = Py_BuildValue("OOd", centers, labels, result.inertia);
    }
    Py_XDECREF(centers);
    Py_XDECREF(labels);
    return results;
}

static PyObject *cluster(PyObject *module, PyObject *args) {
    PyObject *X;
    Py_ssize_t k;
    unsigned long long seed = 0;
    Py_buffer view;
    (void)module;
    if (!PyArg_ParseTuple(args, "On|K", &X, &k, &seed)) return NULL;
    if (PyObject_GetBuffer(X, &view, PyBUF_RECORDS_RO) < 0) return NULL;
    PyObject *results = cluster_view(&view, k, seed);
    PyBuffer_Release(&view);
    return results;
}

static PyMethodDef methods[] = {
    {"cluster", cluster, METH_VARARGS, "cluster(X, k, seed=0) -> centers, labels, inertia"},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "embed_c", .m_methods = methods};

PyMODINIT_FUNC PyInit_embed_c(void) {
    if (ckmeans_import() < 0) return NULL;
    PyObject *module = PyModule_Create(&definition);
#ifdef Py_GIL_DISABLED
    if (module) PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
