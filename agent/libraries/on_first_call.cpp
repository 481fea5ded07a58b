#include "agent/libraries/on_first_call.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace gridfold::libraries {

void* load(const char* soname, const char* name) {
  constexpr int kLoaderFailure = 127;
  const int callers_errno = errno;
  void* const library = dlopen(soname, RTLD_LAZY);
  if (void* const function = library != nullptr ? dlsym(library, name) : nullptr) {
    errno = callers_errno;
    return function;
  }
  std::fprintf(stderr, "gridfold: a library that it needs is not installed: %s\n", dlerror());
  std::_Exit(kLoaderFailure);
}

}  // namespace gridfold::libraries
