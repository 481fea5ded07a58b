// Random writes, refusals, reopenings and old snapshots, against a std::map.
#include <array>
#include <map>
#include <random>

#include "agent/store/writer.hpp"
#include "tests/agent/store/table_text.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

// So wide that a split takes about a thousand rows. Writes fill only the first three columns.
constexpr std::size_t kValues = 1000;
constexpr std::size_t kFilled = 3;

using Values = std::array<std::optional<double>, kFilled>;
using Reading = std::pair<std::string, std::int64_t>;
using Model = std::map<Reading, Values>;

std::vector<Field> value_fields(std::size_t count) {
  std::vector<Field> fields;
  for (std::size_t i = 0; i < count; ++i) fields.push_back({fmt::format("v{}", i), i == 2 ? Type::text : Type::real});
  return fields;
}

Model contents(const Snapshot& snapshot) {
  Model found;
  std::size_t rows = 0;
  for (const Batch& batch : batches_of(snapshot)) {
    for (std::size_t row = 0; row < batch.rows(); ++row, ++rows) {
      Values& values = found[{std::string(batch.columns[0].text(row)), batch.columns[1].integers[row]}];
      for (std::size_t i = 0; i < kFilled; ++i) {
        const Column& column = batch.columns[2 + i];
        if (!column.is_null(row)) values[i] = i == 2 ? std::stod(std::string(column.text(row))) : column.reals[row];
      }
    }
  }
  CHECK(rows == found.size());
  return found;
}

class Trial {
 public:
  explicit Trial(std::uint32_t seed) : random_(seed) { must(Writer(*store_).commit(schema(kValues), {})); }

  void step() {
    if (below(8) == 0) {
      pinned_.clear();
      store_.reset();
      store_ = must(Store::open(scratch_.path(), "n1"));
    }
    write();
    pinned_.emplace_back(pin(), model_);
    REQUIRE((contents(*pinned_.back().first) == model_));
    REQUIRE(store_->tables()[0].rows == model_.size());
    const auto old = pinned_.begin() + static_cast<std::ptrdiff_t>(below(pinned_.size()));
    REQUIRE((contents(*old->first) == old->second));
    if (below(5) != 0) pinned_.erase(old);
  }

 private:
  static TableSchema schema(std::size_t values) {
    return {.name = "t", .key = {{"meter", Type::text}}, .values = value_fields(values)};
  }
  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::shared_ptr<const Snapshot> pin() {
    Scan scan{"t", value_fields(kFilled)};
    scan.columns.insert(scan.columns.begin(), {{"meter", Type::text}, {"ts", Type::timestamp}});
    return must(store_->pin(scan));
  }

  static void push(Rows& rows, const Reading& reading, const Values& values, std::int64_t origin) {
    std::string series;
    append_id(series, reading.first);
    append(rows.columns[Rows::kSeries], series);
    append(rows.columns[Rows::kTime], reading.second);
    append(rows.columns[Rows::kOrigin], origin);
    for (std::size_t i = 0; Rows::kFirstValue + i < rows.columns.size(); ++i) {
      Column& column = rows.columns[Rows::kFirstValue + i];
      const double value = values[i].value_or(0);
      if (!values[i]) {
        append_null(column, 1);
      } else if (column.type == Type::text) {
        append(column, fmt::format("{}", value));
      } else {
        append(column, value);
      }
    }
  }

  static void apply(Model& model, const Reading& reading, const Values& values, WriteCounts& counts) {
    const auto [entry, added] = model.try_emplace(reading, values);
    bool extended = false;
    bool replaced = false;
    for (std::size_t i = 0; i < kFilled; ++i) {
      if (!values[i] || values[i] == entry->second[i]) continue;
      (entry->second[i] ? replaced : extended) = true;
      entry->second[i] = values[i];
    }
    ++(added ? counts.added : replaced ? counts.replaced : extended ? counts.extended : counts.repeated);
  }

  void write() {
    const std::size_t columns = 1 + below(kFilled);
    const std::size_t count = below(4) == 0 ? below(2500) : below(20);
    const std::size_t first_meter = below(12);
    const std::size_t meters = 1 + below(6);
    const std::size_t first_time = below(1500);
    const std::size_t times = 1 + below(600);
    const bool corrects = below(3) == 0;

    Model next = model_;
    WriteCounts want;
    Writer writer(*store_);
    Rows rows(value_fields(columns));
    for (std::size_t origin = 1; origin <= count; ++origin) {
      const Reading reading(std::to_string(first_meter + below(meters)),
                            static_cast<std::int64_t>(first_time + below(times)) - 500);
      Values values;
      for (std::size_t i = 0; i < columns; ++i) {
        const double usual = static_cast<double>(reading.second) / (i == 1 ? 7 : 100);
        if (below(5) != 0) values[i] = corrects && below(50) == 0 ? usual + 1 : usual;
      }
      push(rows, reading, values, static_cast<std::int64_t>(origin));
      apply(next, reading, values, want);
      if (below(300) != 0 && origin < count) continue;
      must(writer.add(rows));
      rows.clear();
    }

    WriteOptions options{.merge_bytes = below(8) == 0 ? 1 : kMegabyte * 16};  // The least forces many passes.
    if (below(3) == 0) options.refuse = [](const Clash&) { return fail(Errc::conflict, "clash"); };
    const Result<WriteCounts> got = writer.commit(schema(columns), options);
    REQUIRE(got.has_value() == (want.replaced == 0 || !options.refuse));
    if (!got) return;
    CHECK(std::tie(got->added, got->repeated, got->extended, got->replaced) ==
          std::tie(want.added, want.repeated, want.extended, want.replaced));
    model_ = std::move(next);
  }

  std::mt19937 random_;
  Scratch scratch_;
  std::unique_ptr<Store> store_ = must(Store::open(scratch_.path(), "n1"));
  Model model_;
  std::vector<std::pair<std::shared_ptr<const Snapshot>, Model>> pinned_;
};

TEST_CASE("the store holds what a map would") {
  const std::uint32_t seed = 1 + doctest::getContextOptions()->rand_seed;  // Another run: --rand-seed=N.
  CAPTURE(seed);
  Trial trial(seed);
  for (int step = 0; step < 20; ++step) trial.step();
}

}  // namespace
}  // namespace gridfold::test
