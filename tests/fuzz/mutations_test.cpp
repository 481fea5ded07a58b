// Every fuzz target on its seeds, and on seeded damage to them.
#include <random>

#include "tests/fuzz/target.hpp"
#include "tests/support/support.hpp"

namespace gridfold::fuzz {
namespace {

constexpr int kTrials = 1000;

Bytes damaged(Bytes bytes, std::mt19937& random) {
  const std::size_t at = random() % bytes.size();
  switch (random() % 4) {
    case 0:
      bytes.resize(at);
      break;
    case 1:
      bytes[at] = static_cast<std::uint8_t>(random() % 8);  // Small numbers pass more checks.
      break;
    default:
      bytes[at] = static_cast<std::uint8_t>(random());
  }
  return bytes;
}

}  // namespace

TEST_CASE("each decoder accepts its seeds, and survives damage to them") {
  for (const Target* target : targets()) {
    INFO(std::string(target->name));
    const std::vector<Bytes> seeds = target->seeds();
    REQUIRE(!seeds.empty());
    for (const Bytes& seed : seeds) test::must(target->run(seed));

    std::mt19937 random(1);
    int refused = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      if (!target->run(damaged(seeds[random() % seeds.size()], random))) ++refused;
    }
    CHECK(refused > 0);
  }
}

}  // namespace gridfold::fuzz
