// Stand-ins for the functions of a C library, which load it when one of them is first called.
#pragma once

namespace gridfold::libraries {

// The address of the function `name`. If it cannot be had the process ends with status 127, as under the dynamic
// loader.
[[nodiscard]] void* load(const char* soname, const char* name);

template <const char* Soname, const char* Name, class Return, class... Parameters>
Return stand_in(Parameters... arguments) {
  static const auto function = reinterpret_cast<Return (*)(Parameters...)>(load(Soname, Name));
  return function(arguments...);
}

template <const char* Soname, const char* Name, class Return, class... Parameters>
consteval auto stand_in_like(Return (* /*declared*/)(Parameters...)) {
  return &stand_in<Soname, Name, Return, Parameters...>;
}

}  // namespace gridfold::libraries

// Defines `name` as the library's header declares it, so that callers need not know. An indirect function is the one
// way to give a template's instance a C name.
// NOLINTBEGIN(bugprone-macro-parentheses): a name that is being declared takes none.
#define GRIDFOLD_ON_FIRST_CALL(soname, name)                                                                  \
  static constexpr char kNameOf_##name[] = #name;                                                             \
  extern "C" decltype(&name) gridfold_choose_##name() {                                                       \
    return gridfold::libraries::stand_in_like<soname, kNameOf_##name>(static_cast<decltype(&name)>(nullptr)); \
  }                                                                                                           \
  extern "C" [[gnu::ifunc("gridfold_choose_" #name)]] decltype(name) name;
// NOLINTEND(bugprone-macro-parentheses)
