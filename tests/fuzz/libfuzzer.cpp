// libFuzzer's entry points. GRIDFOLD_TARGET names the target, and its seeds are written to the folder GRIDFOLD_CORPUS.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "tests/fuzz/target.hpp"

namespace {

using gridfold::fuzz::Target;

const Target* chosen = nullptr;

void write_seeds(std::string_view folder) {
  int number = 0;
  for (const gridfold::Bytes& seed : chosen->seeds()) {
    std::ofstream file(fmt::format("{}/seed-{}", folder, ++number), std::ios::binary);
    std::ranges::copy(seed, std::ostreambuf_iterator(file));
  }
}

}  // namespace

// Without a known target, lists them all.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("GRIDFOLD_TARGET");
  const auto all = gridfold::fuzz::targets();
  const auto found = std::ranges::find(all, name == nullptr ? "" : name, &Target::name);
  if (found == all.end()) {
    for (const Target* target : all) fmt::print("{}\n", target->name);
    std::exit(name == nullptr ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  chosen = *found;
  if (const char* corpus = std::getenv("GRIDFOLD_CORPUS")) write_seeds(corpus);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::ignore = chosen->run({data, size});
  return 0;
}
