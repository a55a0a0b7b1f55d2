! The integer width, and how names are put together.

#ifdef GETRF_ILP64
#define INTEGER_KIND c_int64_t
#define SUFFIX "_64"
#else
#define INTEGER_KIND c_int32_t
#define SUFFIX ""
#endif

! gfortran's preprocessor has no operator that joins two names, but it leaves no space after a macro's expansion.
#ifdef __GFORTRAN__
#define SAME(text) text
#define JOIN(left, right) SAME(left)right
#else
#define JOIN(left, right) left##right
#endif
