// Values as bytes, for other ranks and for checkpoints. Only the same build reads them back.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "bochner/error.hpp"
#include "bochner/kernel.hpp"

namespace bochner::wire {

using Bytes = std::string;
using Digest = std::uint64_t;

template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;
/// Serialised member by member, so that a new member needs no further code and padding is skipped.
template <class T>
concept Composite = std::is_same_v<T, Kernel> || (std::is_aggregate_v<T> && !std::ranges::range<T>);
template <class T>
concept Plain =
    std::is_trivially_copyable_v<T> && !std::ranges::range<T> && !Optional<T> && !Composite<T>;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wc++26-extensions"  // Structured binding packs.
template <class T>
auto tie_members(const T& value) {
  const auto& [... members] = value;
  return std::tie(members...);
}
#pragma GCC diagnostic pop

inline auto tie_members(const Kernel& kernel) { return std::tie(kernel.terms()); }

template <class T>
void write_value(Bytes& output, const T& value) {
  if constexpr (Plain<T>) {
    output.append(reinterpret_cast<const char*>(&value), sizeof(T));
  } else if constexpr (Composite<T>) {
    std::apply([&](const auto&... member) { (write_value(output, member), ...); },
               tie_members(value));
  } else if constexpr (Optional<T>) {
    write_value(output, value.has_value());
    if (value) {
      write_value(output, *value);
    }
  } else {
    using Element = std::ranges::range_value_t<T>;
    write_value(output, std::size(value));
    if constexpr (Plain<Element>) {
      output.append(reinterpret_cast<const char*>(std::data(value)),
                    std::size(value) * sizeof(Element));
    } else {
      for (const Element& element : value) {
        write_value(output, element);
      }
    }
  }
}

inline const char* read_bytes(std::string_view& input, std::size_t count, std::size_t size) {
  if (count > input.size() / size) {
    throw Error("a message between ranks, or a checkpoint, is truncated");
  }
  const char* first = input.data();
  input.remove_prefix(count * size);
  return first;
}

/// Reads the output of write_value from the front of `input`.
template <class T>
T read_value(std::string_view& input) {
  if constexpr (Plain<T>) {
    std::array<char, sizeof(T)> bytes;
    std::memcpy(bytes.data(), read_bytes(input, 1, sizeof(T)), sizeof(T));
    return std::bit_cast<T>(bytes);
  } else if constexpr (Composite<T>) {
    const auto construct = [&]<class... Member>(std::tuple<Member...>* /*types*/) {
      return T{read_value<std::remove_cvref_t<Member>>(input)...};
    };
    return construct(static_cast<decltype(tie_members(std::declval<const T&>()))*>(nullptr));
  } else if constexpr (Optional<T>) {
    return read_value<bool>(input) ? T(read_value<typename T::value_type>(input)) : std::nullopt;
  } else {
    using Element = typename T::value_type;
    const auto count = read_value<std::size_t>(input);
    T values;
    if constexpr (Plain<Element>) {
      const char* first = read_bytes(input, count, sizeof(Element));
      values.resize(count);
      std::copy_n(first, count * sizeof(Element), reinterpret_cast<char*>(values.data()));
    } else {
      for (std::size_t i = 0; i < count; ++i) {
        values.push_back(read_value<Element>(input));
      }
    }
    return values;
  }
}

template <class... T>
Bytes pack(const T&... values) {
  Bytes output;
  (write_value(output, values), ...);
  return output;
}

template <class T>
T unpack(std::string_view bytes) {
  return read_value<T>(bytes);
}

/// Detects accidental differences. It is not cryptographic.
template <class... T>
Digest digest(const T&... values) {
  const auto hash = [](const auto& value) { return std::hash<Bytes>()(pack(value)); };
  return std::hash<Bytes>()(pack(hash(values)...));
}

}  // namespace bochner::wire
