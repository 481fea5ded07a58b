#include "agent/node/sources/sources.hpp"

#include <algorithm>
#include <exception>

namespace gridfold {
namespace {

constexpr Duration kFirstSourcePause = std::chrono::milliseconds(250);
constexpr Duration kLongestSourcePause = std::chrono::seconds(15);
constexpr Duration kStatesRenewal = std::chrono::minutes(1);

// An exception, such as for want of memory, must not end the agent.
Result<> run_once(SourceContext& source) try {
  return source.settings.body(source);
} catch (const std::exception& error) {
  return fail(Errc::io, "{}", error.what());
}

void keep_running(SourceContext& source) {
  for (Duration pause = kFirstSourcePause;; pause = std::min(2 * pause, kLongestSourcePause)) {
    const Instant start = std::chrono::steady_clock::now();
    const Result<> outcome = run_once(source);
    if (!outcome && !source.is_stopped()) source.set_fault(outcome.error().message);
    const Instant end = std::chrono::steady_clock::now();
    if (end - start > kLongestSourcePause) pause = kFirstSourcePause;
    if (!source.sleep_until(end + pause)) return;
  }
}

}  // namespace

Sources::Sources(SourceHost host, const SourceList& list) : host_(std::move(host)) {
  for (const SourceSettings& settings : list.all)
    sources_.push_back(std::make_shared<SourceContext>(host_, settings, stop_.get_token()));
}

void Sources::start() {
  for (const auto& source : sources_) threads_.emplace_back([source] { keep_running(*source); });
}

void Sources::stop() {
  stop_.request_stop();
  threads_.clear();
}

std::vector<SourceState> Sources::states() const {
  std::vector<SourceState> states(sources_.size());
  std::ranges::transform(sources_, states.begin(), &SourceContext::state);
  return states;
}

const std::vector<SourceState>& Sources::recent_states(Instant now) {
  std::vector<SourceState> fresh = states();
  const auto is_no_news = [](const SourceState& source, const SourceState& told) {
    return source.fault == told.fault && (source.readings == 0) == (told.readings == 0);
  };
  if (now >= renewal_ || !std::ranges::equal(fresh, recent_, is_no_news)) {
    recent_ = std::move(fresh);
    renewal_ = now + kStatesRenewal;
  }
  return recent_;
}

}  // namespace gridfold
