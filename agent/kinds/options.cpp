#include "agent/kinds/options.hpp"

#include <algorithm>
#include <charconv>

#include "schema/text.hpp"

namespace gridfold {
namespace {

template <class Number>
Result<Number> number_option(const GivenOptions& given, std::string_view name, Number otherwise, Number least,
                             Number most) {
  if (given.all(name).empty()) return otherwise;
  const std::string text = given.text(name);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && number >= least && number <= most) return number;
  return fail(Errc::usage, "--{} must be a {}number from {} to {}; it is {}", name,
              std::is_integral_v<Number> ? "whole " : "", least, most, text);
}

Failure undeclared_option(std::string_view kind, const std::string& name, std::span<const KindOption> declared) {
  if (declared.empty()) return fail(Errc::usage, "{} has no option --{}, nor any other of its own", kind, name);
  std::vector<std::string> names;
  for (const KindOption& option : declared) names.push_back(fmt::format("--{}", option.name));
  return fail(Errc::usage, "{} has no option --{}; {}", kind, name, suggest("--" + name, names, "options"));
}

}  // namespace

Result<> GivenOptions::check(std::string_view kind, std::span<const KindOption> declared) const {
  for (const auto& [name, values] : values_) {
    const auto option = std::ranges::find(declared, name, &KindOption::name);
    if (option == declared.end()) return undeclared_option(kind, name, declared);
    if (values.size() > 1 && !option->repeats) return fail(Errc::usage, "--{} is given more than once", name);
    if (option->value_name.empty() && !flag(name) && text(name) != "false") {
      return fail(Errc::usage, "--{} is true or false; it is {}", name, text(name));
    }
  }
  return {};
}

std::span<const std::string> GivenOptions::all(std::string_view name) const {
  const auto found = values_.find(std::string(name));
  return found == values_.end() ? std::span<const std::string>() : found->second;
}

std::string GivenOptions::text(std::string_view name, std::string_view otherwise) const {
  return all(name).empty() ? std::string(otherwise) : all(name).back();
}

Result<std::uint64_t> GivenOptions::whole(std::string_view name, std::uint64_t otherwise, std::uint64_t least,
                                          std::uint64_t most) const {
  return number_option(*this, name, otherwise, least, most);
}

Result<double> GivenOptions::real(std::string_view name, double otherwise, double least, double most) const {
  return number_option(*this, name, otherwise, least, most);
}

}  // namespace gridfold
