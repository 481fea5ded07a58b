#include "agent/ingest/json_object.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "agent/ingest/numbers.hpp"
#include "agent/ingest/utf8.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kMaxJsonDepth = 16;  // Beyond any device's; a deeper object is refused.

// Listens to nlohmann's SAX parser, which stops when told false.
class JsonFlattener {
 public:
  explicit JsonFlattener(Datapoint& point) : point_(point) {}

  Result<> outcome;

  bool null() {
    if (!add(Type::text, "", 0)) return false;
    point_.data().back().is_null = true;
    return true;
  }
  bool boolean(bool truth) { return add(Type::boolean, truth ? "true" : "false", truth ? 1 : 0); }
  bool number_integer(std::int64_t number) { return add_whole(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) { return add_whole(std::to_string(number)); }
  bool number_float(double number, const std::string& text) {
    return text.find_first_of(".eE") == text.npos ? add_whole(text) : add(Type::real, text, number);
  }
  bool string(const std::string& text) { return add(Type::text, text, 0); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }

  bool start_object(std::size_t /*size*/) { return (levels_.empty() || begin_value()) && descend(false); }
  bool start_array(std::size_t /*size*/) { return begin_value() && descend(true); }
  bool end_object() { return ascend(); }
  bool end_array() { return ascend(); }
  bool key(const std::string& name) { return set_name(name); }

  bool parse_error(std::size_t position, const std::string& token, const nlohmann::json::exception& /*error*/) {
    if (!is_utf8(token)) return stop(fail(Errc::bad_input, "{} is not UTF-8, as JSON must be", shown(token)));
    return stop(fail(Errc::bad_input, "this is not one whole JSON object: it breaks at byte {}", position));
  }

 private:
  struct Level {
    std::size_t path_size;
    bool is_array;
    std::size_t elements = 0;
  };

  bool stop(Failure failure) {
    outcome = std::move(failure);
    return false;
  }

  bool set_name(std::string_view name) {
    path_.resize(levels_.back().path_size);
    path_.append(path_.empty() ? "" : "_").append(name);
    return path_.size() <= kMaxNameBytes ||
           stop(fail(Errc::limit, "the name {} is longer than {} bytes", shown(path_), kMaxNameBytes));
  }

  bool begin_value() {
    if (levels_.empty()) return stop(fail(Errc::bad_input, "this is JSON, but not an object"));
    return !levels_.back().is_array || set_name(std::to_string(++levels_.back().elements));
  }

  bool descend(bool is_array) {
    levels_.push_back({path_.size(), is_array});
    return levels_.size() <= kMaxJsonDepth ||
           stop(fail(Errc::limit, "the object is more than {} levels deep", kMaxJsonDepth));
  }

  bool ascend() {
    levels_.pop_back();
    return true;
  }

  bool add_whole(const std::string& digits) {
    const std::optional<double> number = parse_number(digits, DecimalMark::point);
    return add(number ? Type::real : Type::text, digits, number.value_or(0));
  }

  bool add(Type type, std::string_view text, double number) {
    if (!begin_value()) return false;
    point_.add(path_, type, text, number);
    return point_.data().size() <= kMaxColumns ||
           stop(fail(Errc::limit, "the object has more than {} values", kMaxColumns));
  }

  Datapoint& point_;
  std::vector<Level> levels_;
  std::string path_;
};

// Reads the commonest object several times as fast as the library: a flat one, in ASCII, with no escape and no
// exponent. It gives up on any other, and words no error.
class FlatJsonReader {
 public:
  FlatJsonReader(std::string_view json, Datapoint& point) : at_(json.data()), end_(at_ + json.size()), point_(point) {}

  bool read() {
    if (!skip('{')) return false;
    do {
      const std::optional<std::string_view> name = skip('"') ? take_string() : std::nullopt;
      if (!name || name->size() > kMaxNameBytes || point_.data().size() == kMaxColumns) return false;
      if (!skip(':') || !take_value(*name)) return false;
    } while (skip(','));
    if (!skip('}')) return false;
    skip('\r');
    return at_ == end_;
  }

 private:
  // Takes the spaces before it in any case.
  bool skip(char mark) {
    while (at_ < end_ && *at_ == ' ') ++at_;
    if (at_ == end_ || *at_ != mark) return false;
    ++at_;
    return true;
  }

  std::string_view take_while(auto belongs) {
    const char* const begin = at_;
    at_ = std::find_if_not(begin, end_, belongs);
    return {begin, at_};
  }

  std::optional<std::string_view> take_string() {
    const std::string_view text = take_while([](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
    return skip('"') ? std::optional(text) : std::nullopt;
  }

  bool take_value(std::string_view name) {
    if (skip('"')) {
      const std::optional<std::string_view> text = take_string();
      if (text) point_.add(name, Type::text, *text);
      return text.has_value();
    }
    const std::string_view word = take_while([](char c) { return c != ',' && c != '}' && c != ' '; });
    if (word == "null") {
      point_.add(name, Type::text).is_null = true;
    } else if (word == "true" || word == "false") {
      point_.add_boolean(name, word == "true");
    } else if (const std::optional<double> number = is_decimal(word) ? parse_machine_number(word) : std::nullopt) {
      point_.add(name, Type::real, word, *number);
    } else {
      return false;
    }
    return true;
  }

  // Beyond what any number is, JSON wants a digit at each end, and no leading zero.
  static bool is_decimal(std::string_view word) {
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    word.remove_prefix(word.starts_with('-') ? 1 : 0);
    return !word.empty() && is_digit(word.front()) && is_digit(word.back()) &&
           (word[0] != '0' || word.size() == 1 || word[1] == '.') &&
           std::ranges::all_of(word, [&](char c) { return is_digit(c) || c == '.'; });
  }

  const char* at_;
  const char* const end_;
  Datapoint& point_;
};

}  // namespace

Result<> read_json_object(std::string_view json, Datapoint& point) {
  point.clear();
  if (FlatJsonReader(json, point).read()) return {};
  point.clear();
  JsonFlattener flattener(point);
  nlohmann::json::sax_parse(json, &flattener);
  return std::move(flattener.outcome);
}

}  // namespace gridfold
