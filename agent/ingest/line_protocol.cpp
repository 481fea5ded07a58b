#include "agent/ingest/line_protocol.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "agent/ingest/names.hpp"
#include "agent/ingest/numbers.hpp"
#include "agent/ingest/stamps.hpp"
#include "agent/ingest/utf8.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

class LineParser {
 public:
  LineParser(std::string_view text, Datapoint& point) : rest_(text), point_(point) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  Result<> parse(std::int64_t stamp_unit, LineKind kind) {
    point_.clear();
    point_.table = take_name(false);
    if (point_.table.empty()) return expected("a measurement");
    while (skip(',')) {
      GRIDFOLD_ASSIGN(Datum * tag, take_key());
      tag->is_tag = true;
      tag->text = take_name(false);
      if (tag->text.empty()) return expected("a tag's value");
    }
    if (kind == LineKind::reading) GRIDFOLD_TRY(take_fields());
    if (skip_spaces() && !at_line_end()) GRIDFOLD_TRY(take_stamp(stamp_unit));
    skip_spaces();
    if (!at_line_end()) return expected("the end of the line");
    skip('\r');
    skip('\n');
    return {};
  }

 private:
  static bool ends_word(char c) { return c == ',' || c == ' ' || c == '\n' || c == '\r'; }
  [[nodiscard]] bool at_line_end() const {
    return rest_.empty() || rest_[0] == '\n' || rest_ == "\r" || rest_.starts_with("\r\n");
  }

  bool skip(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool skip_spaces() {
    if (!skip(' ')) return false;
    while (skip(' ')) continue;
    return true;
  }

  std::string_view take(std::size_t size) { return std::exchange(rest_, rest_.substr(size)).substr(0, size); }
  std::string_view take_word() {
    return take(static_cast<std::size_t>(std::ranges::find_if(rest_, ends_word) - rest_.begin()));
  }

  // Up to the first byte that `ends` and has no backslash before it. Valid until the next call.
  std::string_view take_escaped(auto ends, auto is_escaped) {
    std::size_t size = 0;
    while (size < rest_.size() && rest_[size] != '\\' && !ends(rest_[size])) ++size;
    if (size == rest_.size() || rest_[size] != '\\') return take(size);
    unescaped_.clear();
    while (!rest_.empty() && !ends(rest_[0])) {
      if (rest_.size() > 1 && rest_[0] == '\\' && (rest_[1] == '\\' || is_escaped(rest_[1]))) rest_.remove_prefix(1);
      unescaped_ += take(1);
    }
    return unescaped_;
  }

  std::string_view take_name(bool is_key) {
    return take_escaped([is_key](char c) { return ends_word(c) || (is_key && c == '='); },
                        [](char c) { return ends_word(c) || c == '='; });
  }

  Result<> take_fields() {
    if (!skip_spaces()) return expected("a space and then fields");
    do {
      GRIDFOLD_ASSIGN(Datum * field, take_key());
      GRIDFOLD_TRY(skip('"') ? take_quoted(*field) : take_value(*field));
    } while (skip(','));
    return {};
  }

  Result<Datum*> take_key() {
    if (point_.data().size() == kMaxColumns)
      return fail(Errc::limit, "there are more than {} tags and fields", kMaxColumns);
    const std::string_view start = rest_;
    const std::string_view name = take_name(true);
    if (!name.empty() && skip('=')) return &point_.add(name, Type::text);
    rest_ = start;
    return expected("NAME=VALUE");
  }

  Result<> take_quoted(Datum& field) {
    const auto is_quote = [](char c) { return c == '"'; };
    field.text = take_escaped(is_quote, is_quote);
    return skip('"') ? Result<>() : fail(Errc::bad_input, "the quote in field {} is never closed", shown(field.name));
  }

  Result<> take_value(Datum& field) {
    const std::string_view word = take_word();
    const bool is_whole = word.ends_with('i') || word.ends_with('u');
    const std::string_view digits = word.substr(0, word.size() - (is_whole ? 1 : 0));
    field.text = digits;
    if (const std::optional<double> number = parse_machine_number(digits)) {
      field.type = Type::real;
      field.number = *number;
    } else if (is_among(word, "t T true True TRUE f F false False FALSE")) {
      field.type = Type::boolean;
      field.number = word[0] == 't' || word[0] == 'T' ? 1 : 0;
      field.text = field.number != 0 ? "true" : "false";
    } else if (!is_all_digits(digits.substr(digits.starts_with('-') ? 1 : 0))) {
      return fail(Errc::bad_input, "{} in field {} is not a number, true, false or text in double quotes", shown(word),
                  shown(field.name));
    }
    return {};
  }

  Result<> take_stamp(std::int64_t unit) {
    const std::string_view word = take_word();
    std::int64_t count = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), count);
    if (error != std::errc() || end != word.end() || __builtin_mul_overflow(count, unit, &count) ||
        !is_storable_time(count)) {
      return fail(Errc::bad_input, "{} is not a timestamp from {} to {}; check the precision", shown(word), kFirstYear,
                  kLastYear);
    }
    point_.time = count;
    return {};
  }

  [[nodiscard]] Failure expected(std::string_view what) const {
    if (at_line_end()) return fail(Errc::bad_input, "expected {} before the line ends", what);
    return fail(Errc::bad_input, "expected {} at {}", what, shown(rest_.substr(0, rest_.find('\n'))));
  }

  std::string_view rest_;
  Datapoint& point_;
  std::string unescaped_;
};

struct ParsedLine {
  Result<LineKind> kind;
  std::size_t size;
  bool met_the_end;  // Of the text, so that more of it might change the outcome.
};

ParsedLine parse_line(std::string_view text, std::int64_t stamp_unit, Datapoint& point) {
  const std::size_t start = text.find_first_not_of(" \t\r");
  if (start == text.npos) return {LineKind::other, text.size(), true};
  const auto end_of_line = [text](std::size_t from) { return std::min(text.find('\n', from), text.size() - 1) + 1; };
  const auto ends_there = [text](std::size_t end) { return end == text.size(); };
  const std::string_view line = text.substr(start);
  const LineKind kind = line.starts_with(kGapComment) ? LineKind::gap : LineKind::reading;
  // InfluxDB's own export starts with the statement.
  if (kind != LineKind::gap && (line[0] == '\n' || line[0] == '#' || line.starts_with("CREATE DATABASE ")))
    return {LineKind::other, end_of_line(start), ends_there(end_of_line(start))};

  LineParser parser(line.substr(kind == LineKind::gap ? kGapComment.size() : 0), point);
  Result<> parsed = parser.parse(stamp_unit, kind);
  const std::size_t stop = text.size() - parser.rest().size();
  if (parsed) return {kind, stop, ends_there(stop)};
  if (kind == LineKind::gap) return {LineKind::other, end_of_line(start), ends_there(end_of_line(stop))};
  return {Failure(std::move(parsed).error()), end_of_line(start), ends_there(end_of_line(stop))};
}

}  // namespace

std::optional<std::int64_t> stamp_unit_of(std::string_view precision) {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 6> kUnits{{{"n ns", 1},
                                                                             {"u us µ", 1000},
                                                                             {"ms", 1'000'000},
                                                                             {"s", kNanosPerSecond},
                                                                             {"m", 60 * kNanosPerSecond},
                                                                             {"h", 3600 * kNanosPerSecond}}};
  for (const auto& [names, unit] : kUnits) {
    if (is_among(precision, names)) return unit;
  }
  return std::nullopt;
}

Result<> check_is_in_nanoseconds(const Datapoint& point) {
  constexpr std::int64_t kYear2010 = 1'262'304'000;
  constexpr std::int64_t kYear2100 = 4'102'444'800;
  for (const std::int64_t per_second : {1, 1000, 1'000'000}) {
    if (point.time < kYear2010 * per_second || point.time >= kYear2100 * per_second) continue;
    return fail(Errc::bad_input, "as nanoseconds, {} is in 1970; name the precision: s, ms, us or ns",
                point.time.value_or(0));
  }
  return {};
}

Result<LineKind> take_datapoint(std::string_view& text, std::int64_t stamp_unit, Datapoint& point) {
  ParsedLine parsed = parse_line(text, stamp_unit, point);
  text.remove_prefix(parsed.size);
  return std::move(parsed.kind);
}

Result<Result<LineKind>> take_datapoint(Input& input, std::int64_t& line, std::int64_t stamp_unit, Datapoint& point) {
  while (true) {
    if (line == 1 && input.text().starts_with(kByteOrderMark)) input.consume(kByteOrderMark.size());
    ParsedLine parsed = parse_line(input.text(), stamp_unit, point);
    if (!parsed.met_the_end || input.holds_the_end()) {
      line += std::ranges::count(input.text().substr(0, parsed.size), '\n');
      input.consume(parsed.size);
      return Result<Result<LineKind>>(tl::in_place, std::move(parsed.kind));
    }
    GRIDFOLD_TRY(input.extend(line));
  }
}

}  // namespace gridfold
