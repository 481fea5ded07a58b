#include "tools/field/held_answer.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "agent/api/printable.hpp"
#include "agent/columns/value_text.hpp"
#include "schema/text.hpp"

namespace gridfold::field {
namespace {

constexpr double kAnswerTolerance = 1e-9;

// Text has these escaped. Each stands for the next of a row's doubles, which counts or is only a filler.
constexpr char kRealMark = '\1';
constexpr char kFillerMark = '\2';

}  // namespace

Result<> HeldAnswer::begin(const ResultHeader& header) {
  fields_ = header.fields;
  largest_.resize(static_cast<std::size_t>(std::ranges::count(fields_, Type::real, &Field::type)));
  return {};
}

Result<> HeldAnswer::rows(const Batch& batch) {
  for (std::size_t at = 0; at < batch.rows(); ++at) {
    Row& row = rows_.emplace_back();
    for (const Column& column : batch.columns) {
      if (!row.exact.empty()) row.exact += ", ";
      const bool is_finite = column.type == Type::real && !column.is_null(at) && std::isfinite(column.reals[at]);
      if (column.type == Type::real) {
        double& largest = largest_.at(row.reals.size());
        largest = std::max(largest, std::abs(row.reals.emplace_back(is_finite ? column.reals[at] : 0)));
        row.exact += is_finite ? kRealMark : kFillerMark;
      }
      if (column.is_null(at)) {
        row.exact += "NULL";
      } else if (column.type == Type::text) {
        api::append_json_string(row.exact, column.text(at));
      } else if (!is_finite) {
        append_value_text(row.exact, column, at, Zone());
      }
    }
    bytes_ += sizeof(Row) + row.exact.size() + sizeof(double) * row.reals.size();
  }
  if (bytes_ <= kMaxHeldBytes) return {};
  return fail(Errc::limit, "the answer is over {}, too large to compare; try a job that sums its rows up",
              format_bytes(kMaxHeldBytes));
}

void HeldAnswer::finish() {
  std::ranges::sort(rows_, {}, [](const Row& row) { return std::tie(row.exact, row.reals); });
}

std::string HeldAnswer::shown(const Row& row) {
  std::string text;
  auto real = row.reals.begin();
  for (const char letter : row.exact) {
    if (letter == kRealMark) text += fmt::format("{}", *real);
    letter == kRealMark || letter == kFillerMark ? void(++real) : text.push_back(letter);
  }
  return text;
}

std::optional<std::string> HeldAnswer::difference_from(const HeldAnswer& first) const {
  if (fields_ != first.fields_) return "it has other columns";
  if (rows_.size() != first.rows_.size()) {
    return fmt::format("it has {}, not {}", counted(rows_.size(), "row"), format_count(first.rows_.size()));
  }
  const auto agree = [&first](const Row& one, const Row& other) {
    for (std::size_t real = 0; real < one.reals.size(); ++real) {
      if (std::abs(one.reals[real] - other.reals[real]) > kAnswerTolerance * first.largest_[real]) return false;
    }
    return one.exact == other.exact;
  };
  const auto [own, expected] = std::ranges::mismatch(rows_, first.rows_, agree);
  if (own == rows_.end()) return std::nullopt;
  return fmt::format("it has the row ({}) in place of ({})", shown(*own), shown(*expected));
}

}  // namespace gridfold::field
