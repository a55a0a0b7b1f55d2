/* MAGMA's BLAS against the CPU's, for magma_precision.inc. The entries are small integers, so both are exact. */

/* Each operand has two members, GAP elements apart, on the host and on the device. */
#ifndef GAP
#define GAP 64
#endif
typedef struct {
  T host[3][2 * GAP];
  T* device[3];
  T** pointers;
  magma_queue_t queue;
} LOCAL(operands);

static void LOCAL(fill)(LOCAL(operands) * o) {
  for (int k = 0; k < 3; ++k) {
    for (int i = 0; i < 2 * GAP; ++i) o->host[k][i] = MAKE((i * i + 3 * k) % 7 - 3, (i + k) % 5 - 2);
    MAGMA(setvector)(2 * GAP, o->host[k], 1, o->device[k], 1, o->queue);
  }
}

/* The gaps must be as they were, too. */
static int LOCAL(results_agree)(const LOCAL(operands) * o) {
  T result[2 * GAP];
  const T minus = MAKE(-1, 0);
  const magma_int_t count = 2 * GAP;
  R unused = 0;
  MAGMA(getvector)(2 * GAP, o->device[2], 1, result, 1, o->queue);
  NAME(blasf77_, axpy)(&count, &minus, o->host[2], &one, result, &one);
  return LAPACK(lange)("1", &count, &one, result, &count, &unused) == 0;
}

static void LOCAL(gemv)(LOCAL(operands) * o, magma_trans_t op, magma_int_t incx, magma_int_t incy) {
  const magma_int_t rows = 5, columns = 3, ld = 6;
  const T alpha = MAKE(2, -1), beta = MAKE(-3, 1);
  for (int count = 1; count <= (incx > 0 ? 2 : 1); ++count) {
    LOCAL(fill)(o);
    for (int i = 0; i < count * GAP; i += GAP) {
      NAME(blasf77_, gemv)
      (lapack_trans_const(op), &rows, &columns, &alpha, o->host[0] + i, &ld, o->host[1] + i, &incx, &beta,
       o->host[2] + i, &incy);
    }
    if (count == 1) {
      MAGMA(gemv)(op, rows, columns, alpha, o->device[0], ld, o->device[1], incx, beta, o->device[2], incy, o->queue);
    } else {
      NAME(magmablas_, gemv_batched)
      (op, rows, columns, alpha, o->pointers, ld, o->pointers + 2, incx, beta, o->pointers + 4, incy, count, o->queue);
    }
    EXPECT(LOCAL(results_agree)(o));
  }
}

/* With a stride of 0, both members have the same B. */
static void LOCAL(gemm)(LOCAL(operands) * o, magma_trans_t op_a, magma_trans_t op_b, magma_int_t stride_b) {
  const magma_int_t rows = 5, columns = 3, depth = 4, lda = 6, ldb = 7, ldc = 8;
  const T alpha = MAKE(2, -1), beta = MAKE(-3, 1);
  LOCAL(fill)(o);
  for (int i = 0; i < 2; ++i) {
    NAME(blasf77_, gemm)
    (lapack_trans_const(op_a), lapack_trans_const(op_b), &rows, &columns, &depth, &alpha, o->host[0] + i * GAP, &lda,
     o->host[1] + i * stride_b, &ldb, &beta, o->host[2] + i * GAP, &ldc);
  }
  NAME(magmablas_, gemm_batched_strided)
  (op_a, op_b, rows, columns, depth, alpha, o->device[0], lda, GAP, o->device[1], ldb, stride_b, beta, o->device[2],
   ldc, GAP, 2, o->queue);
  EXPECT(LOCAL(results_agree)(o));
}

static void LOCAL(blas)(magma_queue_t queue) {
  const magma_trans_t ops[] = {MagmaNoTrans, MagmaTrans, MagmaConjTrans};
  const T two = MAKE(2, 0);
  LOCAL(operands) o;
  void* memory = NULL;
  EXPECT(magma_malloc(&memory, 6 * sizeof(T*)) == 0);
  o.pointers = (T**)memory;
  o.queue = queue;
  for (int k = 0; k < 3; ++k) {
    EXPECT(MAGMA(malloc)(&o.device[k], 2 * GAP) == 0);
    MAGMA(set_pointer)(o.pointers + 2 * k, o.device[k], 1, 0, 0, GAP, 2, queue);
  }
  for (int k = 0; k < 3; ++k) {
    LOCAL(gemv)(&o, ops[k], 1, 1);
    LOCAL(gemv)(&o, ops[k], 2, 3);
    for (int l = 0; l < 3; ++l) LOCAL(gemm)(&o, ops[k], ops[l], l == 1 ? 0 : GAP);
  }
  LOCAL(gemv)(&o, MagmaNoTrans, -2, -1);

  /* An empty matrix leaves y as it is, and a refused call does too. */
  LOCAL(fill)(&o);
  MAGMA(gemv)(MagmaNoTrans, 5, 0, two, NULL, 5, NULL, 1, two, o.device[2], 1, queue);
  EXPECT(is_clear());
  MAGMA(gemv)(MagmaNoTrans, 5, 3, two, o.device[0], 4, o.device[1], 1, two, o.device[2], 1, queue);
  EXPECT(has_failed("argument 6"));
  NAME(magmablas_, gemv_batched)
  (MagmaTrans, 5, 3, two, o.pointers, 5, o.pointers + 2, 1, two, o.pointers + 4, -1, 2, queue);
  EXPECT(has_failed("argument 11"));
  NAME(magmablas_, gemm_batched_strided)
  (MagmaNoTrans, MagmaNoTrans, 2, 2, 2, two, o.device[0], 2, 4, o.device[1], 2, 4, two, o.device[2], 2, 3, 2, queue);
  EXPECT(has_failed("argument 16") && LOCAL(results_agree)(&o));
  for (int k = 0; k < 3; ++k) EXPECT(magma_free(o.device[k]) == 0);
  EXPECT(magma_free(memory) == 0);
}
