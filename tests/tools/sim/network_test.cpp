// Arrival times that can be worked out by hand.
#include "tools/sim/network.hpp"

#include <random>

#include "tests/tools/sim/scenarios.hpp"

namespace gridfold::sim {
namespace {

class Bench {
 public:
  explicit Bench(Model fleet) : model(std::move(fleet)), network(model, agenda) {}

  ParcelId bulk(std::size_t from, std::size_t to, double mb) {
    return network.send_bulk(from, to, {mb * kMegabyte, arrival()});
  }
  void control(std::size_t from, std::size_t to, double mb) {
    network.send_control(from, to, mb * kMegabyte, arrival());
  }

  // In order of sending; -1 for a message that never arrives.
  void expect(const std::vector<double>& seconds) {
    while (agenda.step()) {
    }
    REQUIRE(arrivals_.size() == seconds.size());
    for (std::size_t message = 0; message < seconds.size(); ++message)
      CHECK(arrivals_[message] == about(seconds[message]));
  }

  Model model;
  Agenda agenda;
  Network network;

 private:
  Action arrival() {
    arrivals_.push_back(-1);
    return [this, message = arrivals_.size() - 1] { arrivals_[message] = agenda.seconds(); };
  }

  std::vector<double> arrivals_;
};

std::string nodes(std::initializer_list<std::string_view> keys) {
  std::string text;
  for (const std::string_view node : keys) text += fmt::format("[[node]]\nspeed_mb_s = 1\n{}\n", node);
  return text;
}

TEST_CASE("a message takes its bytes over the slower link, and half the round trip") {
  Bench bench(model_of(nodes({"up_mb_s = 4\nrtt_ms = 60", "down_mb_s = 2\nrtt_ms = 140"})));
  bench.bulk(0, 1, 6);
  bench.bulk(1, 0, 6);
  bench.expect({3.1, 0.1});
}

TEST_CASE("flows share an uplink, and what one cannot use goes to the others") {
  Bench bench(model_of(nodes({"up_mb_s = 5", "down_mb_s = 1", "", ""})));
  bench.bulk(0, 1, 4);   // At 1 throughout.
  bench.bulk(0, 2, 2);   // At 2.
  bench.bulk(0, 3, 19);  // At 2 for a second, 4 for three, and 5 for one.
  bench.expect({4, 1, 5});
}

TEST_CASE("a pair's own limit holds each way") {
  Bench bench(model_of(nodes({"up_mb_s = 3", "", ""}) + "[[link]]\nbetween = ['n1', 'n2']\nmb_s = 0.5"));
  bench.bulk(0, 1, 2);
  bench.bulk(1, 0, 1);
  bench.bulk(0, 2, 5);
  bench.expect({4, 2, 2});
}

TEST_CASE("bulk messages to one peer go in order, and control passes them at their cost") {
  Bench bench(model_of(nodes({"up_mb_s = 1", ""})));
  bench.bulk(0, 1, 3);
  bench.bulk(0, 1, 1);
  bench.agenda.at(instant_at(1), [&] {
    bench.control(0, 1, 0.25);
    bench.control(0, 1, 0.25);
  });
  bench.expect({3.5, 4.5, 1.25, 1.5});
}

TEST_CASE("a cancelled transfer leaves the link to the others") {
  Bench bench(model_of(nodes({"up_mb_s = 2", "", ""})));
  const ParcelId loser = bench.bulk(0, 1, 10);
  bench.bulk(0, 2, 5);
  bench.agenda.at(instant_at(1), [&] {
    CHECK(bench.network.unsent(0, 1, loser) == about(9e6));
    CHECK(bench.network.cancel(0, 1, loser));
  });
  bench.expect({-1, 3});
}

TEST_CASE("a link follows its trace, stalls included") {
  // Three packets in the first second, none in the second, one in the third.
  Model model = model_of(nodes({"up_trace = 'trace'", ""}), 1, "1\n500\n1000\n3000\n");
  CHECK(model.nodes[0].uplink.nominal == about(2000));
  model.nodes[0].uplink.trace_start = 0;
  Bench bench(model);
  bench.bulk(0, 1, 0.00525);
  bench.bulk(0, 1, 0.003);
  bench.expect({2.5, 3.5});
}

TEST_CASE("under the thesis's model transfers do not meet") {
  Bench bench(model_of("task_mb = 8\n" + nodes({"", "", ""}) + "[transfer]\nmean_s = 2\nvariance = 0\nscale = 1.5"));
  bench.bulk(0, 1, 8);
  bench.bulk(0, 2, 4);
  bench.bulk(2, 1, 8);
  bench.expect({3, 1.5, 3});
}

TEST_CASE("the thesis's transfer times have the mean of a folded normal, and are redrawn") {
  const Model model = model_of(nodes({"count = 100"}) + "[transfer]\nredraw_s = 3");
  double sum = 0;
  for (std::size_t pair = 0; pair < 10'000; ++pair) sum += kMegabyte / model.private_rate(pair / 100, pair % 100, 0);
  CHECK(sum / 10'000 == about(1.3993, 0.015));  // 2 exp(-1/4) / sqrt(pi) + erf(1/2)
  CHECK(model.private_rate(1, 2, 0) == model.private_rate(1, 2, 2.9));
  CHECK(model.private_rate(1, 2, 0) != model.private_rate(1, 2, 3));
}

// The definition: no link is overfull, and each flow has a full link on which no other is faster.
TEST_CASE("shares are max-min fair") {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<double> capacities(12);
    for (double& capacity : capacities) capacity = static_cast<double>(random() % 20);
    std::vector<lab::Links> flows(1 + random() % 15);
    for (lab::Links& links : flows) links = {random() % 4, 4 + random() % 4, 8 + random() % 4};
    const auto shares = lab::share_fairly(flows, [&](std::size_t link) { return capacities[link]; });
    std::vector<double> used(capacities.size());
    std::vector<double> fastest(capacities.size());
    for (std::size_t flow = 0; flow < flows.size(); ++flow) {
      for (const std::size_t link : flows[flow]) {
        used[link] += shares[flow].rate;
        fastest[link] = std::max(fastest[link], shares[flow].rate);
      }
    }
    for (std::size_t link = 0; link < used.size(); ++link) REQUIRE(used[link] <= capacities[link] + 1e-9);
    for (const lab::Share& share : shares) {
      REQUIRE(used[share.bottleneck] == about(capacities[share.bottleneck]));
      REQUIRE(share.rate == about(fastest[share.bottleneck]));
    }
  }
}

}  // namespace
}  // namespace gridfold::sim
