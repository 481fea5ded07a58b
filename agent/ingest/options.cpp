#include "agent/ingest/options.hpp"

#include <algorithm>

#include "agent/columns/table.hpp"
#include "agent/ingest/line_protocol.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/utf8.hpp"
#include "agent/store/rows.hpp"
#include "schema/letter_case.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

// Whether `value` is the second of two words; nullopt where the option was not given.
Result<std::optional<bool>> choice(std::string_view option, std::string_view value, std::string_view first,
                                   std::string_view second) {
  if (value.empty()) return std::nullopt;
  if (value == first || value == second) return value == second;
  return fail(Errc::usage, "{} takes {} or {}, not {}", option, first, second, shown(value));
}

Result<std::string> name_in(std::string_view option, std::string_view text) {
  std::string name = normal_name(text);
  if (!name.empty() && name.size() <= kMaxNameBytes) return name;
  return fail(Errc::usage, "{} needs a name with a letter or digit and at most {} bytes, not {}", option, kMaxNameBytes,
              shown(text));
}

Result<> check_tags(const ImportRequest& request, ImportOptions& options) {
  for (const std::string& tag : request.tags) {
    const std::size_t equals = tag.find('=');
    if (equals == tag.npos) return fail(Errc::usage, "--tag takes NAME=VALUE, not {}", shown(tag));
    GRIDFOLD_ASSIGN(const std::string name, name_in("--tag", tag.substr(0, equals)));
    const std::string value = tag.substr(equals + 1);
    if (value.empty() || value.size() > kMaxIdBytes || !is_utf8(value)) {
      return fail(Errc::usage, "--tag {} needs a value of 1 to {} bytes of UTF-8", name, kMaxIdBytes);
    }
    if (name == kTimeColumn || name == kNodeColumn || std::ranges::count(options.tags, name, &Assignment::name) > 0) {
      return fail(Errc::usage, "--tag {}: that column already has its values; choose another name", name);
    }
    options.tags.push_back({name, value});
  }
  return {};
}

Result<> check_types(std::string_view list, ImportOptions& options) {
  for (const std::string_view item : split_at(list, ',')) {
    const std::size_t equals = item.rfind('=');
    const std::string word = equals == item.npos ? "" : lower_case(item.substr(equals + 1));
    if (!is_among(word, "double boolean text varchar"))
      return fail(Errc::usage, "--type takes COL=double, COL=boolean or COL=text, not {}", shown(item));
    GRIDFOLD_ASSIGN(const std::string name, name_in("--type", item.substr(0, equals)));
    if (options.type_of(name)) return fail(Errc::usage, "--type lists {} twice", name);
    options.types.push_back({name, word == "double" ? Type::real : word == "boolean" ? Type::boolean : Type::text});
  }
  return {};
}

Result<> check_columns(const ImportRequest& request, ImportOptions& options) {
  for (const std::string& column : request.key) {
    GRIDFOLD_ASSIGN(const std::string name, name_in("--key", column));
    if (std::ranges::count(options.key, name) > 0) return fail(Errc::usage, "--key lists {} twice", name);
    options.key.push_back(name);
  }
  for (const std::string& rename : request.renames) {
    const std::size_t equals = rename.rfind('=');
    if (equals == rename.npos) return fail(Errc::usage, "--rename takes OLD=NEW, not {}", shown(rename));
    GRIDFOLD_ASSIGN(const std::string name, name_in("--rename", rename.substr(equals + 1)));
    options.renames.push_back({rename.substr(0, equals), name});
  }
  for (const std::string& list : request.types) GRIDFOLD_TRY(check_types(list, options));
  return check_tags(request, options);
}

Result<> check_stamps(const ImportRequest& request, ImportOptions& options) {
  constexpr std::uint32_t kMinutesPerDay = 1440;
  GRIDFOLD_ASSIGN(const auto ends, choice("--stamps", request.stamps, "start", "end"));
  options.end_stamps = ends.value_or(false);
  if (request.interval_minutes > (options.end_stamps || !request.period.empty() ? kMinutesPerDay : 0))
    return fail(Errc::usage, "--interval goes with --stamps end or --period, and takes up to {} minutes",
                kMinutesPerDay);
  if (!request.period.empty() && (request.interval_minutes == 0 || options.end_stamps))
    return fail(Errc::usage, "--period needs --interval MINUTES, and no --stamps end");
  options.interval = std::int64_t{request.interval_minutes} * 60 * kNanosPerSecond;
  if (request.precision.empty()) return {};
  options.stamp_unit = stamp_unit_of(request.precision);
  if (options.stamp_unit) return {};
  return fail(Errc::usage, "--precision takes s, ms, us or ns, not {}", shown(request.precision));
}

Result<> check_suits_text(const ImportRequest& request, const ImportOptions& options) {
  const bool tags_file = options.tags.size() == 1 && options.tags[0].name == kFileColumn;
  if (request.zone.empty() && request.key.empty() && request.renames.empty() && request.date_order.empty() &&
      request.decimal_mark.empty() && request.format.empty() && request.skipped.empty() && request.stamps.empty() &&
      request.types.empty() && request.missing.empty() && request.period.empty() &&
      (options.tags.empty() || tags_file)) {
    return {};
  }
  return fail(Errc::usage,
              "--text takes no other options than --on-conflict, --encoding, --dry-run, --threads and --tag file=NAME");
}

}  // namespace

bool ImportOptions::is_missing(std::string_view cell) const {
  return is_missing_mark(cell) || std::ranges::find(missing, cell) != missing.end();
}

std::optional<Type> ImportOptions::type_of(std::string_view name) const {
  const auto stated = std::ranges::find(types, name, &Field::name);
  return stated == types.end() ? std::nullopt : std::optional(stated->type);
}

Result<ImportOptions> check_options(const ImportRequest& request) {
  ImportOptions options{.skipped = request.skipped,
                        .measurement = request.measurement,
                        .encoding = request.encoding,
                        .missing = request.missing,
                        .period = request.period};
  GRIDFOLD_ASSIGN(options.table, name_in("the table", request.table));
  if (options.table != lower_case(request.table)) {
    return fail(Errc::usage, "{} cannot name a table: use letters, digits and _, as in {}", shown(request.table),
                options.table);
  }
  if (!request.zone.empty()) {
    const Result<Zone> zone = Zone::named(request.zone);
    if (!zone) return fail(Errc::usage, "--tz: {}", zone.error().message);
    options.zone = *zone;
  }
  GRIDFOLD_ASSIGN(const auto month_first, choice("--date-order", request.date_order, "dmy", "mdy"));
  if (month_first) options.date_order = *month_first ? DateOrder::month_first : DateOrder::day_first;
  GRIDFOLD_ASSIGN(const auto comma, choice("--decimal", request.decimal_mark, "point", "comma"));
  if (comma) options.decimal_mark = *comma ? DecimalMark::comma : DecimalMark::point;
  GRIDFOLD_ASSIGN(const auto replace, choice("--on-conflict", request.on_conflict, "refuse", "replace"));
  options.replace = replace.value_or(false);
  GRIDFOLD_TRY(check_stamps(request, options));
  GRIDFOLD_TRY(check_columns(request, options));
  if (request.text) GRIDFOLD_TRY(check_suits_text(request, options));
  return options;
}

}  // namespace gridfold
