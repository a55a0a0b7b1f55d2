/* MAGMA's routines in the precision that NAME, T, R, MAKE and EPSILON describe. Each result is checked with LAPACK.
 * MIXED lists the solvers in mixed precision, if there are any, and SINGLE is their lower type. */
#define MAGMA(rest) NAME(magma_, rest)
#define LAPACK(rest) NAME(lapackf77_, rest)
#define LOCAL(rest) NAME(test_, rest)

#include "magma_blas.inc"

/* Whether x solves op(A) x = b. */
static int LOCAL(solves)(magma_trans_t trans, const T* A, const T* x, const T* b) {
  const T plus = MAKE(1, 0), minus = MAKE(-1, 0);
  T* residual = NULL;
  R unused = 0;
  EXPECT(MAGMA(malloc_cpu)(&residual, n) == MAGMA_SUCCESS);
  NAME(blasf77_, copy)(&n, b, &one, residual, &one);
  NAME(blasf77_, gemv)(lapack_trans_const(trans), &n, &n, &minus, A, &n, x, &one, &plus, residual, &one);
  const R scale = LAPACK(lange)("1", &n, &n, A, &n, &unused) * LAPACK(lange)("1", &n, &one, x, &n, &unused);
  const R error = LAPACK(lange)("1", &n, &one, residual, &n, &unused) / scale;
  magma_free_cpu(residual);
  return error < 30 * EPSILON;
}

/* Whether LAPACK can solve with these factors of A. */
static int LOCAL(are_factors)(const T* A, const T* LU, const magma_int_t* ipiv, const T* b, T* x) {
  magma_int_t info = 0;
  NAME(blasf77_, copy)(&n, b, &one, x, &one);
  LAPACK(getrs)(MagmaNoTransStr, &n, &one, LU, &n, ipiv, x, &n, &info);
  return info == 0 && LOCAL(solves)(MagmaNoTrans, A, x, b);
}

static void LOCAL(on_host)(const T* A, const T* b, T* LU, T* x, magma_int_t* ipiv) {
  magma_int_t info = -1;
  LAPACK(lacpy)(MagmaFullStr, &n, &n, A, &n, LU, &n);
  EXPECT(MAGMA(getrf)(n, n, LU, n, ipiv, &info) == 0 && info == 0 && LOCAL(are_factors)(A, LU, ipiv, b, x));
  LAPACK(lacpy)(MagmaFullStr, &n, &n, A, &n, LU, &n);
  EXPECT(MAGMA(getrf_m)(magma_num_gpus(), n, n, LU, n, ipiv, &info) == 0 && LOCAL(are_factors)(A, LU, ipiv, b, x));
  LAPACK(lacpy)(MagmaFullStr, &n, &n, A, &n, LU, &n);
  NAME(blasf77_, copy)(&n, b, &one, x, &one);
  EXPECT(MAGMA(gesv)(n, 1, LU, n, ipiv, x, n, &info) == 0 && LOCAL(solves)(MagmaNoTrans, A, x, b));
}

static void LOCAL(on_device)(const T* A, const T* b, T* LU, T* x, magma_int_t* ipiv, magma_queue_t queue) {
  const magma_int_t ldda = magma_roundup(n, 32), lwork = n * NAME(magma_get_, getri_nb)(n);
  const magma_trans_t ops[] = {MagmaNoTrans, MagmaTrans, MagmaConjTrans};
  magma_int_t info = -1;
  T *dA = NULL, *dB = NULL, *dwork = NULL;
  EXPECT(MAGMA(malloc)(&dA, ldda * n) == 0 && MAGMA(malloc)(&dB, ldda) == 0 && MAGMA(malloc)(&dwork, lwork) == 0);

  MAGMA(setmatrix)(n, n, A, n, dA, ldda, queue);
  EXPECT(MAGMA(getrf_gpu)(n, n, dA, ldda, ipiv, &info) == 0);
  for (int k = 0; k < 3; ++k) {
    MAGMA(setvector)(n, b, 1, dB, 1, queue);
    EXPECT(MAGMA(getrs_gpu)(ops[k], n, 1, dA, ldda, ipiv, dB, ldda, &info) == 0);
    MAGMA(getvector)(n, dB, 1, x, 1, queue);
    EXPECT(LOCAL(solves)(ops[k], A, x, b));
  }

  MAGMA(setmatrix_async)(n, n, A, n, dA, ldda, queue);
  magma_queue_sync(queue);
  EXPECT(MAGMA(getrf_native)(n, n, dA, ldda, ipiv, &info) == 0);
  EXPECT(MAGMA(getri_gpu)(n, dA, ldda, ipiv, dwork, lwork, &info) == 0);
  MAGMA(getvector)(n, dA + 2, ldda, x, 1, queue); /* the inverse's third row */
  for (magma_int_t i = 0; i < n; ++i) LU[i] = MAKE(i == 2, 0);
  EXPECT(LOCAL(solves)(MagmaTrans, A, x, LU));

  MAGMA(setmatrix)(n, n, A, n, dA, ldda, queue);
  MAGMA(setmatrix)(n, 1, b, n, dB, ldda, queue);
  EXPECT(MAGMA(gesv_gpu)(n, 1, dA, ldda, ipiv, dB, ldda, &info) == 0);
  MAGMA(getmatrix)(n, 1, dB, ldda, x, n, queue);
  EXPECT(LOCAL(solves)(MagmaNoTrans, A, x, b));
  EXPECT(magma_free(dA) == 0 && magma_free(dB) == 0 && magma_free(dwork) == 0);
}

static void LOCAL(on_devices)(const T* A, const T* b, T* LU, T* x, magma_int_t* ipiv, magma_queue_t queues[]) {
  const magma_int_t ngpu = magma_num_gpus(), nb = NAME(magma_get_, getrf_nb)(n, n), ldda = magma_roundup(n, 32);
  magma_int_t info = -1;
  T* d_lA[MagmaMaxGPUs];
  EXPECT(nb < n);
  for (magma_int_t device = 0; device < ngpu; ++device) {
    magma_setdevice(device);
    EXPECT(MAGMA(malloc)(&d_lA[device], ldda * nb * magma_ceildiv(n, nb * ngpu)) == MAGMA_SUCCESS);
  }
  magma_setdevice(0);
  MAGMA(setmatrix_1D_col_bcyclic)(ngpu, n, n, nb, A, n, d_lA, ldda, queues);
  EXPECT(MAGMA(getrf_mgpu)(ngpu, n, n, d_lA, n - 1, ipiv, &info) == -5 && info == -5);
  EXPECT(MAGMA(getrf_mgpu)(ngpu, n, n, d_lA, ldda, ipiv, &info) == 0);
  MAGMA(getmatrix_1D_col_bcyclic)(ngpu, n, n, nb, d_lA, ldda, LU, n, queues);
  EXPECT(LOCAL(are_factors)(A, LU, ipiv, b, x));
  for (magma_int_t device = 0; device < ngpu; ++device) EXPECT(magma_free(d_lA[device]) == MAGMA_SUCCESS);
}

/* A batch of a zero matrix and A. Each member has a column more, for b. */
static void LOCAL(in_batches)(const T* A, const T* b, T* LU, T* x, magma_queue_t queue) {
  const magma_int_t stride = n * (n + 1);
  magma_int_t infos[2], *dipiv = NULL, *dinfo = NULL;
  T *dA = NULL, *dX = NULL;
  void* memory = NULL;
  EXPECT(MAGMA(malloc)(&dA, 2 * stride) == 0 && MAGMA(malloc)(&dX, 2 * n * n) == 0);
  EXPECT(magma_imalloc(&dipiv, 2 * n) == 0 && magma_imalloc(&dinfo, 2) == 0 &&
         magma_malloc(&memory, 8 * sizeof dA) == 0);
  T **As = (T**)memory, **Bs = As + 2, **Xs = As + 4;
  magma_int_t** ipivs = (magma_int_t**)memory + 6;
  MAGMA(set_pointer)(As, dA, n, 0, 0, stride, 2, queue);
  MAGMA(set_pointer)(Bs, dA, n, 0, n, stride, 2, queue);
  MAGMA(set_pointer)(Xs, dX, n, 0, 0, n * n, 2, queue);
  magma_iset_pointer(ipivs, dipiv, 1, 0, 0, n, 2, queue);
  for (magma_int_t i = 0; i < n * n; ++i) LU[i] = MAKE(0, 0);
  MAGMA(setmatrix)(n, n, LU, n, dA, n, queue);
  MAGMA(setvector)(n, b, 1, dA + n * n, 1, queue);

  MAGMA(setmatrix)(n, n, A, n, dA + stride, n, queue);
  MAGMA(setvector)(n, b, 1, dA + stride + n * n, 1, queue);
  EXPECT(MAGMA(gesv_batched)(n, 1, As, n, ipivs, Bs, n - 1, dinfo, 2, queue) == -7);
  EXPECT(MAGMA(gesv_batched)(n, 1, As, n, ipivs, Bs, n, dinfo, 2, queue) == 0);
  magma_igetvector(2, dinfo, 1, infos, 1, queue);
  MAGMA(getvector)(n, dA + stride + n * n, 1, x, 1, queue);
  EXPECT(infos[0] == 1 && infos[1] == 0 && LOCAL(solves)(MagmaNoTrans, A, x, b));

  MAGMA(setmatrix)(n, n, A, n, dA + stride, n, queue);
  MAGMA(setvector)(n, b, 1, dA + stride + n * n, 1, queue);
  EXPECT(MAGMA(getrf_batched)(n, n, As, n, ipivs, dinfo, 2, queue) == 0);
  EXPECT(MAGMA(getrs_batched)(MagmaNoTrans, 0, 1, As, n, ipivs, Bs, n, 2, queue) == 0);
  EXPECT(MAGMA(getrs_batched)(MagmaConjTrans, n, 1, As, n, ipivs, Bs, n, 2, queue) == 0);
  MAGMA(getvector)(n, dA + stride + n * n, 1, x, 1, queue);
  EXPECT(LOCAL(solves)(MagmaConjTrans, A, x, b));

  /* The inverse gives no infos, so nothing finite may stand for that of the zero matrix. */
  const magma_int_t marks[2] = {77, 77};
  magma_isetvector(2, marks, 1, dinfo, 1, queue);
  MAGMA(setmatrix)(n, n, A, n, dX, n, queue);
  EXPECT(MAGMA(getri_outofplace_batched)(n, As, n, ipivs, Xs, n, dinfo, 2, queue) == 0);
  magma_igetvector(2, dinfo, 1, infos, 1, queue);
  MAGMA(getvector)(n, dX, 1, x, 1, queue);
  EXPECT(infos[0] == 77 && infos[1] == 77 && !isfinite(*(R*)x));
  MAGMA(setmatrix)(n, n, A, n, dX + n * n, n, queue);
  EXPECT(MAGMA(getri_outofplace_batched)(n, As, n, ipivs, Xs, n, NULL, 2, queue) == 0);
  MAGMA(getvector)(n, dX + n * n, 1, x, 1, queue); /* the inverse's first column */
  LU[0] = MAKE(1, 0);
  EXPECT(LOCAL(solves)(MagmaNoTrans, A, x, LU));
  EXPECT(magma_free(dA) == 0 && magma_free(dX) == 0 && magma_free(dipiv) == 0 && magma_free(dinfo) == 0);
  EXPECT(magma_free(memory) == 0);
}

/* A batch of A, the singular [1 2; 2 4] and an empty member, by each of the three routines. */
static void LOCAL(in_varying_batches)(const T* A, const T* b, T* LU, T* x, magma_int_t* ipiv, magma_queue_t queue) {
  const T small[4] = {MAKE(1, 0), MAKE(2, 0), MAKE(2, 0), MAKE(4, 0)};
  const magma_int_t sizes[4][3] = {{n, 2, 0}, {n, 2, 5}, {n, 2, 1}, {n, -1, 0}};
  magma_int_t infos[3], *d_m = NULL, *dipiv = NULL, lwork = -1;
  T* dA = NULL;
  void* memory = NULL;
  EXPECT(MAGMA(malloc)(&dA, n * n + 4) == 0 && magma_imalloc(&dipiv, n + 2) == 0 && magma_imalloc(&d_m, 15) == 0);
  EXPECT(magma_malloc(&memory, 6 * sizeof dA) == 0);
  magma_int_t *d_n = d_m + 3, *d_ld = d_m + 6, *d_bad = d_m + 9, *dinfo = d_m + 12, **ipivs = (magma_int_t**)memory + 3;
  T** As = (T**)memory;
  T* const members[3] = {dA, dA + n * n, NULL};
  magma_int_t* const pivots[3] = {dipiv, dipiv + n, NULL};
  magma_setvector(3, sizeof dA, members, 1, As, 1, queue);
  magma_setvector(3, sizeof dA, pivots, 1, ipivs, 1, queue);
  magma_isetmatrix(3, 4, sizes[0], 3, d_m, 3, queue);
  EXPECT(MAGMA(getrf_vbatched_max_nocheck_work)(NULL, NULL, n, n, n, n * n, NULL, NULL, NULL, NULL, NULL, &lwork, 3,
                                                queue) == 0);
  EXPECT(lwork == 0);
  for (int k = 0; k < 3; ++k) {
    MAGMA(setmatrix)(n, n, A, n, dA, n, queue);
    MAGMA(setvector)(4, small, 1, dA + n * n, 1, queue);
    magma_isetvector(3, sizes[3], 1, dinfo, 1, queue);
    if (k == 0) {
      EXPECT(MAGMA(getrf_vbatched)(d_bad, d_n, As, d_ld, ipivs, dinfo, 3, queue) == -1);
      EXPECT(MAGMA(getrf_vbatched)(d_m, NULL, As, d_ld, ipivs, dinfo, 3, queue) == -2);
      EXPECT(MAGMA(getrf_vbatched)(d_m, d_n, As, d_m, ipivs, dinfo, 3, queue) == -4);
      EXPECT(MAGMA(getrf_vbatched)(d_m, d_n, As, d_ld, NULL, dinfo, 3, queue) == -5);
      EXPECT(MAGMA(getrf_vbatched)(NULL, NULL, NULL, NULL, NULL, NULL, 0, queue) == 0);
      EXPECT(MAGMA(getrf_vbatched)(d_m, d_n, As, d_ld, ipivs, dinfo, 3, queue) == 0);
    } else if (k == 1) {
      EXPECT(MAGMA(getrf_vbatched_max_nocheck)(d_m, d_n, d_m, n, -1, n, n * n, 32, 8, As, d_ld, ipivs, NULL, dinfo, 3,
                                               queue) == -5);
      EXPECT(MAGMA(getrf_vbatched_max_nocheck)(d_m, d_n, d_m, n, n, n, n * n, 32, 8, As, d_ld, ipivs, NULL, dinfo, 3,
                                               queue) == 0);
    } else {
      EXPECT(MAGMA(getrf_vbatched_max_nocheck_work)(d_m, d_n, n, n, n, n * n, As, d_ld, ipivs, NULL, NULL, &lwork, 3,
                                                    queue) == -10);
      EXPECT(MAGMA(getrf_vbatched_max_nocheck_work)(d_m, d_n, n, n, n, n * n, As, d_ld, ipivs, dinfo, NULL, &lwork, 3,
                                                    queue) == 0);
    }
    magma_igetvector(3, dinfo, 1, infos, 1, queue);
    magma_igetvector(n, dipiv, 1, ipiv, 1, queue);
    MAGMA(getmatrix)(n, n, dA, n, LU, n, queue);
    EXPECT(infos[0] == 0 && infos[1] == 2 && infos[2] == 0 && LOCAL(are_factors)(A, LU, ipiv, b, x));
  }
  EXPECT(magma_free(dA) == 0 && magma_free(dipiv) == 0 && magma_free(d_m) == 0 && magma_free(memory) == 0);
}

static void LOCAL(as_an_expert)(const T* A, const T* b, T* LU, T* x, magma_int_t* ipiv, magma_queue_t queue) {
  magma_queue_t queues[2] = {queue, queue};
  magma_event_t events[2];
  magma_int_t info = -1, on_host = -1, on_device = -1;
  T *dA = NULL, *dB = NULL;
  EXPECT(MAGMA(malloc)(&dA, n * n) == 0 && MAGMA(malloc)(&dB, n) == 0);
  magma_event_create(&events[0]);
  magma_event_create_untimed(&events[1]);
#define WORK NULL, &on_host, NULL, &on_device
  MAGMA(setmatrix)(n, n, A, n, dA, n, queue);
  EXPECT(MAGMA(getrf_gpu_expert)(n, n, dA, n, ipiv, &info, 0, MagmaHybrid) == -7 && info == -7);
  EXPECT(MAGMA(getrf_gpu_expert)(n, n, dA, n, ipiv, &info, 64, MagmaHybrid) == 0 && info == 0);
  MAGMA(getmatrix)(n, n, dA, n, LU, n, queue);
  EXPECT(LOCAL(are_factors)(A, LU, ipiv, b, x));

  MAGMA(setmatrix)(n, n, A, n, dA, n, queue);
  EXPECT(MAGMA(getrf_expert_gpu_work)(n, n, NULL, n, NULL, &info, MagmaNative, 64, 32, WORK, events, queues) == 0);
  EXPECT(on_host == 0 && on_device == 0);
  EXPECT(MAGMA(getrf_expert_gpu_work)(n, n, dA, n, ipiv, &info, MagmaNative, 64, 0, WORK, events, queues) == -9);
  EXPECT(MAGMA(getrf_expert_gpu_work)(n, n, dA, n, ipiv, &info, MagmaNative, 64, 32, WORK, events, queues) == 0);
  MAGMA(setvector)(n, b, 1, dB, 1, queue);
  on_device = -1;
  for (int pass = 0; pass < 2; ++pass) /* the first is a query, whatever the operands */
    EXPECT(MAGMA(getrs_expert_gpu_work)(MagmaTrans, n, 1, dA, n, ipiv, dB, n, &info, MagmaHybrid, WORK, queue) == 0);
  MAGMA(getvector)(n, dB, 1, x, 1, queue);
  EXPECT(LOCAL(solves)(MagmaTrans, A, x, b));

  EXPECT(MAGMA(getri_expert_gpu_work)(n, dA, n, ipiv, &info, MagmaNative, NULL, &on_host, NULL, NULL, queues) == -10);
  EXPECT(MAGMA(getri_expert_gpu_work)(n, dA, n, ipiv, &info, MagmaNative, WORK, queues) == 0 && info == 0);
#undef WORK
  MAGMA(getvector)(n, dA, 1, x, 1, queue); /* the inverse's first column */
  for (magma_int_t i = 0; i < n; ++i) LU[i] = MAKE(i == 0, 0);
  EXPECT(LOCAL(solves)(MagmaNoTrans, A, x, LU));
  magma_event_destroy(events[0]);
  magma_event_destroy(events[1]);
  EXPECT(magma_free(dA) == 0 && magma_free(dB) == 0 && is_clear());
}

static void LOCAL(in_place_of_butterflies)(const T* A, const T* b, T* copy, T* x) {
  magma_int_t info = -1;
  LAPACK(lacpy)(MagmaFullStr, &n, &n, A, &n, copy, &n);
  for (int refines = 0; refines < 2; ++refines) {
    NAME(blasf77_, copy)(&n, b, &one, x, &one);
    EXPECT(MAGMA(gesv_rbt)(refines ? MagmaTrue : MagmaFalse, n, 1, copy, n, x, n, &info) == 0 && info == 0);
    EXPECT(LOCAL(solves)(MagmaNoTrans, A, x, b) && memcmp(copy, A, sizeof(T) * n * n) == 0);
  }
  NAME(blasf77_, copy)(&n, b, &one, x, &one);
  EXPECT(MAGMA(gesv_rbt)(MagmaTrue, 2, -1, copy, n, x, n, &info) == -3 && info == -3);
  EXPECT(MAGMA(gesv_rbt)(MagmaTrue, 2, 1, copy, 1, x, n, &info) == -5);
  EXPECT(MAGMA(gesv_rbt)(MagmaTrue, 2, 1, copy, n, x, 1, &info) == -7);
  EXPECT(MAGMA(gesv_rbt)(MagmaTrue, 2, 0, copy, n, NULL, 2, &info) == 0);
  copy[n] = copy[n + 1] = MAKE(0, 0);
  EXPECT(MAGMA(gesv_rbt)(MagmaTrue, 2, 1, copy, n, x, n, &info) == 2 && info == 2 && memcmp(x, b, sizeof(T) * n) == 0);
}

#ifdef MIXED
/* Whether `rows` is what the exchanges, forwards or backwards, make of 0, 1, 2... */
static int LOCAL(is_permutation_of)(const magma_int_t* ipiv, magma_int_t step, const magma_int_t* rows, T* x) {
  int same = 1;
  for (magma_int_t i = 0; i < n; ++i) x[i] = MAKE(i, 0);
  LAPACK(laswp)(&one, x, &n, &one, &n, ipiv, &step);
  for (magma_int_t i = 0; i < n; ++i) same = same && *(R*)&x[i] == (R)rows[i];
  return same;
}

typedef magma_int_t LOCAL(solver)(magma_trans_t, magma_int_t, magma_int_t, T*, magma_int_t, magma_int_t*, magma_int_t*,
                                  const T*, magma_int_t, T*, magma_int_t, T*, SINGLE*, magma_int_t*, magma_int_t*);

/* Solves with each op(A). `fallback` is the iter of a matrix that single precision cannot hold, or else 0. */
static void LOCAL(in_mixed_precision)(LOCAL(solver) * mixed, const T* A, const T* b, T* LU, T* x, magma_int_t* ipiv,
                                      magma_int_t fallback, magma_queue_t queue) {
  const magma_int_t ldda = magma_roundup(n, 32);
  const magma_trans_t ops[] = {MagmaNoTrans, MagmaTrans, MagmaConjTrans};
  magma_int_t iter = 0, info = -1, *dipiv = NULL, *rows = NULL;
  T *dA = NULL, *dB = NULL, *dX = NULL;
  EXPECT(MAGMA(malloc)(&dA, ldda * n) == 0 && MAGMA(malloc)(&dB, n) == 0 && MAGMA(malloc)(&dX, n) == 0);
  EXPECT(magma_imalloc(&dipiv, n) == 0 && magma_imalloc_cpu(&rows, n) == 0);
  MAGMA(setvector)(n, b, 1, dB, 1, queue);
  for (int k = 0; k < 3; ++k) {
    MAGMA(setmatrix)(n, n, A, n, dA, ldda, queue);
    EXPECT(mixed(ops[k], n, 0, dA, ldda, ipiv, dipiv, dB, n, dX, n, NULL, NULL, &iter, &info) == 0 && iter == 0);
    EXPECT(mixed(ops[k], n, 1, dA, ldda, ipiv, NULL, dB, n, dX, n, NULL, NULL, &iter, &info) == -7);
    EXPECT(mixed(ops[k], n, 1, dA, ldda, ipiv, dipiv, dB, n, dX, 1, NULL, NULL, &iter, &info) == -11 && info == -11);
    EXPECT(mixed(ops[k], n, 1, dA, ldda, ipiv, dipiv, dB, n, dX, n, NULL, NULL, NULL, &info) == -14);
    EXPECT(mixed(ops[k], n, 1, dA, ldda, ipiv, dipiv, dB, n, dX, n, NULL, NULL, &iter, &info) == 0 && info == 0);
    MAGMA(getvector)(n, dX, 1, x, 1, queue);
    EXPECT(LOCAL(solves)(ops[k], A, x, b));
    MAGMA(getmatrix)(n, n, dA, ldda, LU, n, queue);
    EXPECT(fallback == 0 ? iter > 0 && memcmp(LU, A, sizeof(T) * n * n) == 0
                         : iter == fallback && LOCAL(are_factors)(A, LU, ipiv, b, x));
    magma_igetvector(n, dipiv, 1, rows, 1, queue);
    EXPECT(LOCAL(is_permutation_of)(ipiv, k == 0 ? 1 : -1, rows, x));
  }
  EXPECT(magma_free(dA) == 0 && magma_free(dB) == 0 && magma_free(dX) == 0 && magma_free(dipiv) == 0);
  magma_free_cpu(rows);
}
#endif

/* Makes A diagonally dominant. */
static void LOCAL(without_pivoting)(T* A, const T* b, T* LU, T* x, magma_int_t* ipiv, magma_queue_t queue) {
  magma_int_t info = -1;
  T *dA = NULL, *dB = NULL;
  EXPECT(MAGMA(malloc)(&dA, n * n) == 0 && MAGMA(malloc)(&dB, n) == 0);
  for (magma_int_t i = 0; i < n; ++i) {
    A[i + i * n] = MAKE(2 * n, 1);
    ipiv[i] = i + 1;
  }
  LAPACK(lacpy)(MagmaFullStr, &n, &n, A, &n, LU, &n);
  EXPECT(MAGMA(getrf_nopiv)(n, n, LU, n, &info) == 0 && LOCAL(are_factors)(A, LU, ipiv, b, x));
  MAGMA(setmatrix)(n, n, A, n, dA, n, queue);
  MAGMA(setvector)(n, b, 1, dB, 1, queue);
  EXPECT(MAGMA(getrf_nopiv_gpu)(n, n, dA, n, &info) == 0);
  EXPECT(MAGMA(getrs_nopiv_gpu)(MagmaTrans, n, 1, dA, n, dB, n - 1, &info) == -7);
  EXPECT(MAGMA(getrs_nopiv_gpu)(MagmaTrans, n, 1, dA, n, dB, n, &info) == 0);
  MAGMA(getvector)(n, dB, 1, x, 1, queue);
  EXPECT(LOCAL(solves)(MagmaTrans, A, x, b));

  MAGMA(setmatrix)(n, n, A, n, dA, n, queue);
  MAGMA(setvector)(n, b, 1, dB, 1, queue);
  EXPECT(MAGMA(gesv_nopiv_gpu)(n, -1, dA, n, dB, n, &info) == -2 &&
         MAGMA(gesv_nopiv_gpu)(n, 1, dA, 1, dB, n, &info) == -4);
  EXPECT(MAGMA(gesv_nopiv_gpu)(n, 1, dA, n, NULL, n, &info) == -5 &&
         MAGMA(gesv_nopiv_gpu)(n, 1, dA, n, dB, 1, &info) == -6);
  EXPECT(MAGMA(gesv_nopiv_gpu)(n, 1, dA, n, dB, n, &info) == 0 && info == 0);
  MAGMA(getvector)(n, dB, 1, x, 1, queue);
  EXPECT(LOCAL(solves)(MagmaNoTrans, A, x, b));
  A[0] = MAKE(0, 0);
  MAGMA(setmatrix)(n, n, A, n, dA, n, queue);
  EXPECT(MAGMA(gesv_nopiv_gpu)(n, 1, dA, n, dB, n, &info) == 1 && info == 1);
  EXPECT(magma_free(dA) == 0 && magma_free(dB) == 0);
}

/* Two members with a column more, for b. A is dominant but for a zero in its corner, which only the second has mended.
 */
static void LOCAL(in_batches_without_pivots)(T* A, const T* b, T* LU, T* x, magma_int_t* ipiv, magma_queue_t queue) {
  const magma_int_t stride = n * (n + 1);
  magma_int_t infos[2], *dinfo = NULL;
  T* dA = NULL;
  void* memory = NULL;
  EXPECT(MAGMA(malloc)(&dA, 2 * stride) == 0 && magma_imalloc(&dinfo, 2) == 0 &&
         magma_malloc(&memory, 4 * sizeof dA) == 0);
  T **As = (T**)memory, **Bs = As + 2;
  MAGMA(set_pointer)(As, dA, n, 0, 0, stride, 2, queue);
  MAGMA(set_pointer)(Bs, dA, n, 0, n, stride, 2, queue);
  for (magma_int_t i = 0; i < n; ++i) ipiv[i] = i + 1;
  for (int k = 0; k < 3; ++k) {
    for (int i = 0; i < 2; ++i) {
      A[0] = MAKE(2 * n * i, 0);
      MAGMA(setmatrix)(n, n, A, n, dA + i * stride, n, queue);
      MAGMA(setvector)(n, b, 1, dA + i * stride + n * n, 1, queue);
    }
    if (k == 0) {
      EXPECT(MAGMA(getrf_nopiv_batched)(n, n, As, n - 1, dinfo, 2, queue) == -4);
      EXPECT(MAGMA(getrf_nopiv_batched)(n, n, As, n, dinfo, 2, queue) == 0);
      EXPECT(MAGMA(getrs_nopiv_batched)(MagmaConjTrans, n, 1, As, n, Bs, n - 1, dinfo, 2, queue) == -7);
      EXPECT(MAGMA(getrs_nopiv_batched)(MagmaConjTrans, n, 1, As, n, Bs, n, dinfo, -1, queue) == -9);
      EXPECT(MAGMA(getrs_nopiv_batched)(MagmaConjTrans, n, 1, As, n, Bs, n, dinfo, 2, queue) == 0);
    } else if (k == 1) {
      EXPECT(MAGMA(gesv_nopiv_batched)(n, 1, As, n, NULL, n, dinfo, 2, queue) == -5);
      EXPECT(MAGMA(gesv_nopiv_batched)(n, 1, As, n, Bs, n - 1, dinfo, 2, queue) == -6);
      EXPECT(MAGMA(gesv_nopiv_batched)(n, 1, As, n, Bs, n, NULL, 2, queue) == -7);
      EXPECT(MAGMA(gesv_nopiv_batched)(n, 0, As, n, NULL, n, dinfo, 2, queue) == 0);
      EXPECT(MAGMA(gesv_nopiv_batched)(n, 1, As, n, Bs, n, dinfo, 2, queue) == 0);
    } else {
      EXPECT(MAGMA(gesv_rbt_batched)(n, 1, As, n, Bs, n - 1, dinfo, 2, queue) == -6);
      EXPECT(MAGMA(gesv_rbt_batched)(n, 1, As, n, Bs, n, dinfo, 2, queue) == 0);
    }
    magma_igetvector(2, dinfo, 1, infos, 1, queue);
    MAGMA(getvector)(n, dA + stride + n * n, 1, x, 1, queue);
    EXPECT(infos[0] == (k < 2) && infos[1] == 0 && LOCAL(solves)(k == 0 ? MagmaConjTrans : MagmaNoTrans, A, x, b));
    MAGMA(getmatrix)(n, n, dA + stride, n, LU, n, queue);
    EXPECT(k == 2 || LOCAL(are_factors)(A, LU, ipiv, b, x));
  }
  A[0] = MAKE(0, 0);
  MAGMA(getvector)(n, dA + n * n, 1, x, 1, queue);
  EXPECT(LOCAL(solves)(MagmaNoTrans, A, x, b));
  EXPECT(magma_free(dA) == 0 && magma_free(dinfo) == 0 && magma_free(memory) == 0);
}

/* A is taken as a band with all its diagonals, twice. The second member's pivots come after a gap. */
static void LOCAL(in_bands)(const T* A, const T* b, T* x, magma_queue_t queue) {
  const magma_int_t k = n - 1, ldab = 3 * k + 1, stride = ldab * n, gap = n + 3, earlier[2] = {7, 7};
  magma_int_t info = -1, infos[2] = {-1, -1};
  magma_int_t *dipiv = NULL, *dinfo = NULL;
  T *dAB = NULL, *dB = NULL;
  EXPECT(MAGMA(malloc)(&dAB, 2 * (size_t)stride) == 0 && MAGMA(malloc)(&dB, 2 * (size_t)n) == 0);
  EXPECT(magma_imalloc(&dipiv, 2 * (size_t)gap) == 0 && magma_imalloc(&dinfo, 2) == 0);
  for (int way = 0; way < 4; ++way) {
    for (magma_int_t i = 0; i < 2; ++i) {
      MAGMA(setmatrix)(n, n, A, n, dAB + i * stride + 2 * k, ldab - 1, queue);
      MAGMA(setvector)(n, b, 1, dB + i * n, 1, queue);
    }
    magma_isetvector(2, earlier, 1, dinfo, 1, queue);
    if (way == 0) {
      EXPECT(MAGMA(gbsv_native)(n, k, k, 1, dAB + stride, ldab - 1, dipiv, dB + n, n, &info) == -6 && info == -6);
      EXPECT(MAGMA(gbsv_native)(n, k, k, 1, dAB + stride, ldab, dipiv, dB + n, n, &info) == 0 && info == 0);
    } else if (way == 1) {
      EXPECT(MAGMA(gbsv_batched_strided)(n, k, k, 1, dAB, ldab, stride, dipiv, k, dB, n, n, dinfo, 2, queue) == -9);
      EXPECT(MAGMA(gbsv_batched_strided)(n, k, k, 1, dAB, ldab, stride, dipiv, gap, dB, k, n, dinfo, 2, queue) == -11);
      EXPECT(MAGMA(gbsv_batched_strided)(n, k, k, 1, dAB, ldab, stride, dipiv, gap, dB, n, n, dinfo, 2, queue) == 0);
    } else if (way == 2) {
      EXPECT(MAGMA(gbtrf_batched_strided)(n, n, k, k, dAB, ldab, stride, dipiv, gap, dinfo, 2, queue) == 0);
    } else {
      for (magma_int_t i = 0; i < 2; ++i)
        EXPECT(MAGMA(gbtrf_native)(n, n, k, k, dAB + i * stride, ldab, dipiv + i * gap, &info) == 0);
    }
    if (way >= 2)
      EXPECT(MAGMA(gbtrs_batched_strided)(MagmaNoTrans, n, k, k, 1, dAB, ldab, stride, dipiv, gap, dB, n, n, dinfo, 2,
                                          queue) == 0);
    magma_igetvector(2, dinfo, 1, infos, 1, queue);
    MAGMA(getvector)(n, dB + n, 1, x, 1, queue);
    EXPECT(infos[1] == (way == 1 || way == 2 ? 0 : 7) && LOCAL(solves)(MagmaNoTrans, A, x, b));
  }
  const magma_int_t no_row = 0;
  magma_isetvector(1, &no_row, 1, dipiv + gap, 1, queue);
  EXPECT(MAGMA(gbtrs_batched_strided)(MagmaNoTrans, n, k, k, 1, dAB, ldab, stride, dipiv, gap, dB, n, n, dinfo, 2,
                                      queue) == -9);
  EXPECT(magma_free(dAB) == 0 && magma_free(dB) == 0 && magma_free(dipiv) == 0 && magma_free(dinfo) == 0);
}

static void LOCAL(routines)(magma_queue_t queues[]) {
  const magma_int_t uniform = 2, count = n * n;
  magma_int_t seed[4] = {0, 0, 0, 1};
  magma_int_t* ipiv = NULL;
  T *A = NULL, *LU = NULL, *b = NULL, *x = NULL;
  EXPECT(MAGMA(malloc_cpu)(&A, count) == 0 && MAGMA(malloc_pinned)(&LU, count) == 0);
  EXPECT(MAGMA(malloc_cpu)(&b, n) == 0 && MAGMA(malloc_cpu)(&x, n) == 0 && magma_imalloc_cpu(&ipiv, n) == 0);
  LAPACK(larnv)(&uniform, seed, &count, A);
  LAPACK(larnv)(&uniform, seed, &n, b);
  LOCAL(on_host)(A, b, LU, x, ipiv);
  LOCAL(on_device)(A, b, LU, x, ipiv, queues[0]);
  LOCAL(on_devices)(A, b, LU, x, ipiv, queues);
  LOCAL(in_batches)(A, b, LU, x, queues[0]);
  LOCAL(in_varying_batches)(A, b, LU, x, ipiv, queues[0]);
  LOCAL(as_an_expert)(A, b, LU, x, ipiv, queues[0]);
  LOCAL(in_place_of_butterflies)(A, b, LU, x);
  LOCAL(in_bands)(A, b, x, queues[0]);
  LOCAL(blas)(queues[0]);
#ifdef MIXED
  LOCAL(solver)* const solvers[] = {MIXED};
  for (size_t k = 0; k < sizeof solvers / sizeof *solvers; ++k)
    LOCAL(in_mixed_precision)(solvers[k], A, b, LU, x, ipiv, 0, queues[0]);
  for (magma_int_t i = 0; i < count; ++i) A[i] = MAKE(1e40 * *(R*)&A[i], 1e39 * (i % 7));
  LOCAL(in_mixed_precision)(solvers[0], A, b, LU, x, ipiv, -2, queues[0]);
  LAPACK(larnv)(&uniform, seed, &count, A);
#endif
  LOCAL(without_pivoting)(A, b, LU, x, ipiv, queues[0]);
  LOCAL(in_batches_without_pivots)(A, b, LU, x, ipiv, queues[0]);
  EXPECT(magma_free_pinned(LU) == MAGMA_SUCCESS);
  magma_free_cpu(A);
  magma_free_cpu(b);
  magma_free_cpu(x);
  magma_free_cpu(ipiv);
}

#undef NAME
#undef T
#undef R
#undef MAKE
#undef EPSILON
#undef MIXED
#undef SINGLE
