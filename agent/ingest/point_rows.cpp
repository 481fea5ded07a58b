// In the spool, a row is its line, perhaps its time, and a count of cells; a cell is its column, its size and its text.
#include "agent/ingest/point_rows.hpp"

#include <algorithm>
#include <utility>

#include "agent/columns/byte_stream.hpp"
#include "agent/columns/spill_codec.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/utf8.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kPointBlockBytes = 64U << 10;

class SpooledRows final : public SheetRows {
 public:
  SpooledRows(std::shared_ptr<const Spool> spool, std::vector<std::size_t> places, bool has_times)
      : spool_(std::move(spool)), places_(std::move(places)), has_times_(has_times), row_(places_.size() + has_times) {
    cells_ = row_;
  }

  Result<bool> next() override {
    if (reader_.finished()) {
      if (offset_ == spool_->size()) return false;
      GRIDFOLD_ASSIGN(block_, read_spilled_bytes(*spool_, offset_));
      reader_ = ByteReader(block_);
    }
    std::ranges::fill(row_, std::string_view());
    line_ = static_cast<std::int64_t>(reader_.varint());
    if (has_times_) row_.back() = stamp_of(static_cast<std::int64_t>(reader_.varint()));
    for (std::uint64_t count = reader_.varint(); count > 0; --count) {
      std::string_view& cell = row_[places_[static_cast<std::size_t>(reader_.varint())]];
      const ByteView text = reader_.take(reader_.varint());
      cell = {reinterpret_cast<const char*>(text.data()), text.size()};
    }
    for (const std::string_view cell : row_) bytes_read_ += cell.size() + 1;
    return true;
  }

 private:
  std::string_view stamp_of(std::int64_t time) {
    if (std::exchange(time_, time) != time) {
      stamp_.clear();
      append_timestamp(stamp_, time, Zone());
    }
    return stamp_;
  }

  const std::shared_ptr<const Spool> spool_;
  const std::vector<std::size_t> places_;  // Of each column in the row.
  const bool has_times_;
  std::vector<std::string_view> row_;
  std::uint64_t offset_ = 0;
  Bytes block_;
  ByteReader reader_{ByteView()};
  std::optional<std::int64_t> time_;
  std::string stamp_;
};

}  // namespace

Result<> PointRows::add(const Datapoint& point, std::int64_t line) {
  const std::span<const Datum> data = point.data();
  put_varint(block_, static_cast<std::uint64_t>(line));
  if (has_times_) put_varint(block_, static_cast<std::uint64_t>(point.time.value_or(0)));
  put_varint(block_, static_cast<std::uint64_t>(std::ranges::count(data, false, &Datum::is_null)));
  for (std::size_t position = 0; position < data.size(); ++position) {
    const Datum& datum = data[position];
    GRIDFOLD_ASSIGN(const std::size_t column, note(datum, position, line));
    if (datum.is_null) continue;
    put_varint(block_, column);
    put_varint(block_, datum.text.size());
    block_.insert(block_.end(), datum.text.begin(), datum.text.end());
  }
  if (block_.size() >= kPointBlockBytes) {
    GRIDFOLD_TRY(spill_bytes(block_, *spool_));
    block_.clear();
  }
  return {};
}

// Where a column has numbers and words, it is numeric, so that the words are refused and not the numbers retyped.
Result<std::size_t> PointRows::note(const Datum& datum, std::size_t position, std::int64_t line) {
  if (position == by_position_.size()) by_position_.push_back(columns_.size());
  std::size_t& index = by_position_[position];
  if (index == columns_.size() || columns_[index].name != datum.name) {
    index = by_name_.try_emplace(datum.name, columns_.size()).first->second;
    if (index == kMaxColumns) return fail(Errc::limit, "line {} brings more than {} columns", line, kMaxColumns);
    if (index == columns_.size()) columns_.push_back({.name = datum.name, .is_tag = datum.is_tag});
  }
  Found& column = columns_[index];
  if (std::exchange(column.last_line, line) == line)
    return fail_at(line, "{} comes twice; rename one", shown(datum.name));
  if (!datum.is_null && (!column.type || datum.type != Type::text)) column.type = datum.type;
  return index;
}

std::vector<std::size_t> PointRows::order_for(const ImportOptions& options) {
  std::vector<std::string> names;
  for (const Found& column : columns_) names.push_back(normal_name(column.name));
  std::vector<std::size_t> order;
  for (const Field& stated : options.types) {
    if (std::ranges::count(options.renames, stated.name, &Assignment::value) > 0) continue;
    order.push_back(static_cast<std::size_t>(std::ranges::find(names, stated.name) - names.begin()));
    if (order.back() < names.size()) continue;
    order.back() = columns_.size();
    columns_.push_back({stated.name});
  }
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (std::ranges::find(order, column) == order.end()) order.push_back(column);
  }
  return order;
}

Result<Sheet> PointRows::finish(const ImportOptions& options) && {
  if (!block_.empty()) GRIDFOLD_TRY(spill_bytes(block_, *spool_));
  const std::vector<std::size_t> order = order_for(options);
  Sheet sheet{.ends_with_time = has_times_};
  if (has_times_) sheet.key.emplace();
  std::vector<std::size_t> places(columns_.size());
  for (const std::size_t column : order) {
    places[column] = sheet.header.size();
    if (sheet.key && columns_[column].is_tag) sheet.key->push_back(places[column]);
    sheet.header.push_back(columns_[column].name);
    sheet.types.push_back(columns_[column].type);
  }
  if (has_times_) {
    sheet.header.emplace_back("timestamp");
    sheet.types.emplace_back(Type::text);
  }
  sheet.open = [spool = spool_, places, has_times = has_times_](Input&) {
    return std::make_unique<SpooledRows>(spool, places, has_times);
  };
  return sheet;
}

}  // namespace gridfold
