#include "agent/copies/keeper_choice.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace gridfold::copies {
namespace {

// Any link this fast is good enough, so that a whole fleet does not choose its one best-connected node.
constexpr double kAmpleRate = 1e6;
constexpr double kPresumedRate = kAmpleRate / 4;  // Of a link that was never measured.

// One step for each factor of four.
long rate_class(BytesPerSecond rate) {
  return std::lround(std::log2(std::min(rate.value > 0 ? rate.value : kPresumedRate, kAmpleRate) / kAmpleRate) / 2);
}

bool same_site(const std::string& a, const std::string& b) { return !a.empty() && a == b; }

}  // namespace

bool may_keep(const Surroundings& around, NodeId peer) {
  const auto found = around.peers.find(peer);
  return found != around.peers.end() && !found->second.metered && !same_site(around.site, found->second.site);
}

std::optional<NodeId> next_keeper(NodeId self, const Surroundings& around, const std::set<NodeId>& keepers,
                                  const std::set<NodeId>& passed_over) {
  std::optional<std::tuple<bool, long, std::uint64_t, NodeId>> best;
  for (const auto& [id, peer] : around.peers) {
    if (!may_keep(around, id) || keepers.contains(id) || passed_over.contains(id)) continue;
    const std::string& site = peer.site;
    const bool new_site =
        std::ranges::none_of(keepers, [&](NodeId keeper) { return same_site(site, around.peers.at(keeper).site); });
    const std::uint64_t pair = std::uint64_t{raw(self)} << 32U | raw(id);
    const std::tuple merit(new_site, rate_class(peer.rate), std::uint64_t{XXH3_64bits(&pair, sizeof pair)}, id);
    if (!best || merit > *best) best = merit;
  }
  return best ? std::optional(std::get<NodeId>(*best)) : std::nullopt;
}

}  // namespace gridfold::copies
