! Includes the file CALLS for each precision, which X, LETTER, ELEMENT and MAGNITUDE describe.

#define X s
#define LETTER "s"
#define ELEMENT real(c_float)
#define MAGNITUDE real(c_float)
#include CALLS
#undef X
#undef LETTER
#undef ELEMENT
#undef MAGNITUDE

#define X d
#define LETTER "d"
#define ELEMENT real(c_double)
#define MAGNITUDE real(c_double)
#include CALLS
#undef X
#undef LETTER
#undef ELEMENT
#undef MAGNITUDE

#define X c
#define LETTER "c"
#define ELEMENT complex(c_float_complex)
#define MAGNITUDE real(c_float)
#include CALLS
#undef X
#undef LETTER
#undef ELEMENT
#undef MAGNITUDE

#define X z
#define LETTER "z"
#define ELEMENT complex(c_double_complex)
#define MAGNITUDE real(c_double)
#include CALLS
#undef X
#undef LETTER
#undef ELEMENT
#undef MAGNITUDE

#undef CALLS
