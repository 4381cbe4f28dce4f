// Compiled at configure time. If the standard library lacks what Pinwheel needs, the error names the library.

#include <cstddef>
#if __has_include(<version>)
#include <version>
#endif

#define QUOTE(text) #text
#define QUOTE_VALUE(macro) QUOTE(macro)

#if !defined(__cpp_lib_expected) || !defined(__cpp_lib_move_only_function)
#ifdef _LIBCPP_VERSION
static_assert(false, "unfit standard library: libc++ " QUOTE_VALUE(_LIBCPP_VERSION));
#else
static_assert(false, "unfit standard library: libstdc++ " QUOTE_VALUE(_GLIBCXX_RELEASE));
#endif
#endif
