#include "tools/lab/fair_share.hpp"

#include <algorithm>
#include <queue>
#include <utility>

namespace gridfold::lab {
namespace {

struct Load {
  std::size_t link = 0;
  std::size_t first_crossing = 0;
  double spare = 0;
  int unserved = 0;

  [[nodiscard]] double share() const { return std::max(spare, 0.0) / unserved; }
};

}  // namespace

// Again and again, the flows of the link with the smallest equal share get that share.
std::vector<Share> share_fairly(std::span<const Links> flows, const std::function<double(std::size_t)>& capacity) {
  std::vector<std::pair<std::size_t, std::size_t>> crossings;  // A link and a flow.
  for (std::size_t flow = 0; flow < flows.size(); ++flow) {
    for (const std::size_t link : flows[flow]) crossings.emplace_back(link, flow);
  }
  std::ranges::sort(crossings);
  std::vector<Load> loads;
  for (std::size_t at = 0; at < crossings.size(); ++at) {
    const std::size_t link = crossings[at].first;
    if (loads.empty() || loads.back().link != link) loads.push_back({link, at, capacity(link)});
    ++loads.back().unserved;
  }

  // A link's share only grows as flows are served, so an entry that is out of date can go back in when it comes up.
  using Entry = std::pair<double, std::size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> tightest;
  for (std::size_t load = 0; load < loads.size(); ++load) tightest.emplace(loads[load].share(), load);
  std::vector<Share> shares(flows.size());
  std::vector<bool> served(flows.size());
  while (!tightest.empty()) {
    const auto [rate, place] = tightest.top();
    tightest.pop();
    const Load& full = loads[place];
    if (full.unserved > 0 && full.share() > rate) {
      tightest.emplace(full.share(), place);
      continue;
    }
    for (std::size_t at = full.first_crossing; full.unserved > 0; ++at) {
      const std::size_t flow = crossings[at].second;
      if (served[flow]) continue;
      served[flow] = true;
      shares[flow] = {rate, full.link};
      for (const std::size_t link : flows[flow]) {
        Load& load = *std::ranges::lower_bound(loads, link, {}, &Load::link);
        load.spare -= rate;
        --load.unserved;
      }
    }
  }
  return shares;
}

}  // namespace gridfold::lab
