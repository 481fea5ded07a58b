#include "agent/ingest/wide_sheet.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "agent/ingest/names.hpp"
#include "agent/ingest/utf8.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kWideColumns = 12;  // So many headers that are times of day make a wide file.
constexpr int kDayMinutes = 24 * 60;

// What a header such as "00:30 - 01:00", "0:30", "0.5" or "HH2" says.
struct SlotLabel {
  double number;  // Hours, unless the intervals are only numbered.
  bool is_clock = false;
};

std::optional<SlotLabel> label_of(std::string_view header) {
  const std::string_view start = header.substr(0, header.find_first_not_of("0123456789:"));
  std::optional<Stamp> clock = parse_clock(header.substr(0, header.find_last_not_of(' ', header.find('-') - 1) + 1));
  if (!clock) clock = parse_clock(start);
  if (clock) return SlotLabel{static_cast<double>(clock->local) / (3600.0 * kNanosPerSecond), true};

  const std::string_view word = header.substr(0, header.find_first_of("0123456789"));
  if (!word.empty() && !is_among(normal_name(word), "h hh he hr hour p period interval")) return std::nullopt;
  std::optional<double> number = parse_number(header.substr(word.size()), DecimalMark::point);
  if (!number) number = parse_number(header.substr(word.size()), DecimalMark::comma);
  return number ? std::optional(SlotLabel{*number}) : std::nullopt;
}

// Whether the labels, in order, are the starts or the ends of a day's equal intervals, or count them from 0 or 1.
bool divide_a_day(std::span<const SlotLabel> labels) {
  const auto count = static_cast<int>(labels.size());
  if (kDayMinutes % count != 0) return false;
  const auto run = [&](double first, double step) {
    for (int slot = 0; slot < count; ++slot) {
      const SlotLabel& label = labels[static_cast<std::size_t>(slot)];
      const double number = label.is_clock && slot > 0 && label.number == 0 ? 24 : label.number;
      if (std::abs(number - (first + slot) * step) > 0.01) return false;
    }
    return true;
  };
  const double hours = 24.0 / count;
  const bool may_count = !labels[0].is_clock && count % 24 == 0;  // Twelve would be months.
  return run(0, hours) || run(1, hours) || (may_count && (run(0, 1) || run(1, 1)));
}

struct WideShape {
  std::vector<std::size_t> kept;
  std::vector<std::size_t> slots;
  std::vector<std::string> starts;
};

class NarrowRows final : public SheetRows {
 public:
  NarrowRows(std::unique_ptr<SheetRows> wide, WideShape shape)
      : wide_(std::move(wide)), shape_(std::move(shape)), slot_(shape_.slots.size()) {}

  Result<bool> next() override {
    do {
      if (++slot_ >= shape_.slots.size()) {
        GRIDFOLD_ASSIGN(const bool more, wide_->next());
        if (!more) return false;
        slot_ = 0;
      }
    } while (wide_->cells()[shape_.slots[slot_]].empty());
    row_.clear();
    for (const std::size_t column : shape_.kept) row_.push_back(wide_->cells()[column]);
    row_.insert(row_.end(), {shape_.starts[slot_], wide_->cells()[shape_.slots[slot_]]});
    cells_ = row_;
    line_ = wide_->line();
    for (const std::string_view cell : row_) bytes_read_ += cell.size() + 1;
    return true;
  }

 private:
  const std::unique_ptr<SheetRows> wide_;
  const WideShape shape_;
  std::size_t slot_;
  std::vector<std::string_view> row_;
};

}  // namespace

bool is_wide(Sheet sheet, std::span<const KeptRow> rows) {
  const auto labels = std::ranges::count_if(sheet.header, [](auto& header) { return label_of(header).has_value(); });
  if (std::cmp_less(labels, kWideColumns)) return false;
  std::ignore = name_columns(sheet, rows, {});  // Only the time counts here; the names are checked later.
  return sheet.only_dates;
}

Result<Sheet> narrowed(Sheet wide) {
  WideShape shape;
  std::vector<SlotLabel> labels;
  const std::vector<std::string> header = std::exchange(wide.header, {});
  for (std::size_t column = 0; column < header.size(); ++column) {
    const std::optional<SlotLabel> label = label_of(header[column]);
    (label ? shape.slots : shape.kept).push_back(column);
    label ? labels.push_back(*label) : wide.header.push_back(header[column]);
  }
  const std::string range = fmt::format("{} columns {} to {}", labels.size(), shown(header[shape.slots.front()]),
                                        shown(header[shape.slots.back()]));
  if (!divide_a_day(labels)) {
    return fail_at(wide.header_line,
                   "the {} do not divide a day into equal intervals; reshape the file to one row a reading", range);
  }
  const int minutes = kDayMinutes / static_cast<int>(labels.size());
  for (int start = 0; start < kDayMinutes; start += minutes)
    shape.starts.push_back(fmt::format("{:02}:{:02}", start / 60, start % 60));

  wide.clock_column = wide.header.size();
  wide.header.insert(wide.header.end(), {"time of day", "value"});
  wide.notes.push_back(fmt::format(
      "Read the {} as intervals of {} minutes, stamped at their starts; --rename value=NAME names their column.", range,
      minutes));
  wide.open = [open = std::move(wide.open), shape](Input& input) {
    return std::make_unique<NarrowRows>(open(input), shape);
  };
  return wide;
}

}  // namespace gridfold
